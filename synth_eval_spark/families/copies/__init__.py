"""Whole rows that a candidate shares with real, and the few people whom it gives away."""
