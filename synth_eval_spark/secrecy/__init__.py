"""What may be shown of the real table."""
