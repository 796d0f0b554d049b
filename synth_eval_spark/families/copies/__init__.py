"""Whole rows that a candidate shares with real."""
