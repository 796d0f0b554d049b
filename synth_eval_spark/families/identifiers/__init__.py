"""Real people's identifiers in a candidate."""
