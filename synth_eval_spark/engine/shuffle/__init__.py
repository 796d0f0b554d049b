"""Bring together the records that share a digest, or the rows of a group."""
