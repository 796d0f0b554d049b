"""What every run counts, whichever families it has: cells, pairs and whole rows."""
