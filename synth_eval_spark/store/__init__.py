"""Results in Delta tables and JSON, whichever release wrote them."""
