"""Open an input at a fixed version; write and read the Delta results."""
