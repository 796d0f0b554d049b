"""Bounded samples, from which the audit learns what is rare and what is disguised."""
