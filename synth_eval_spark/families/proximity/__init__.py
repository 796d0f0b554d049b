"""Near copies, and the attacks that use distances."""
