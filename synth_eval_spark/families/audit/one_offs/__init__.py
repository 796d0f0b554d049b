"""Values, and parts of a row, that only one person has: a synthetic table that holds one shows that they were there."""
