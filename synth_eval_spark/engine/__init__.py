"""The seam to Spark: the session, the hand-over to Python, merging, and Spark's errors."""
