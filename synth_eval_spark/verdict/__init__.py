"""Checks turn scores into a verdict, for any metric that a family declares."""
