"""The only code that computes with Spark. Scans turn tables into summaries."""
