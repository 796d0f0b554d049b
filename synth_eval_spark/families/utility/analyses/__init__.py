"""Researchers' own tables and models, fitted on every row."""
