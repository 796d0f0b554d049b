"""What runs on executors: arrays in, arrays out. Nothing here imports Spark."""
