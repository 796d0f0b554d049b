"""The seam to the engines: their interface, the hand-over to Python, merging, and their errors."""
