"""What a match on the quasi-identifiers teaches."""
