"""Users' SQL, as sqlglot reads it. It is slow to load, so only a run that has SQL imports it."""
