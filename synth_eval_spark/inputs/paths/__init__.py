"""What a name or path means, to Python and to Spark."""
