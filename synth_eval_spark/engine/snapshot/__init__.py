"""A large table, read once and kept for the run."""
