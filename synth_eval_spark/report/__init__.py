"""A finished run as text or HTML. Nothing here computes a metric."""
