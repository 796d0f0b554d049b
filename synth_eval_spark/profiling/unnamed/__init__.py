"""People who have several rows although no key was given."""
