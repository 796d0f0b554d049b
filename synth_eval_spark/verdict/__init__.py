"""Checks turn scores into a verdict, with its reasons and what to do about it."""
