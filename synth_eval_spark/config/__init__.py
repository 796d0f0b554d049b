"""The options of a run, from keyword arguments, flags or a YAML file."""
