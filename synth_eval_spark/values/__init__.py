"""What a value means: how it is read, compared and put into cells. Nothing here needs Spark."""
