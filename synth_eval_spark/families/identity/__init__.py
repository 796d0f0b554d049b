"""Whether people can be singled out by their quasi-identifiers."""
