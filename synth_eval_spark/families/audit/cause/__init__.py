"""Which kind of leak the attacker found, and in which columns."""
