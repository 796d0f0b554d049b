"""Exact nearest neighbours, with every row of a table searched."""
