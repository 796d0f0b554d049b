"""The audit: the strongest attack on who was in the real table that we can build, and what it finds."""
