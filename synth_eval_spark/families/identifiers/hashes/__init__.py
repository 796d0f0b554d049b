"""Real identifiers that were hashed without a secret, which anyone who has the identifiers can hash again."""
