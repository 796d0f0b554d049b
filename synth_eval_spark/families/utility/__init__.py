"""Whether an analysis of a candidate would give the same answer as one of real."""
