"""The scans that settle each column's kind and cells, and how every table writes it."""
