"""The only place that orders the steps of a run."""
