"""The scans that settle each column's kind and cells, and how every table writes it.

- `first_read` takes a large table's snapshot, and counts the spellings of the columns that have few.
- `text_scan` groups every other text column by value, to learn how it is written.
- `ranges` finds the ends of the whole-number columns of other large tables.
- `scan` finds the edges of real's numerics from a histogram, and `commonest` its commonest categories and identifiers.
- `reading` counts the few columns that have open-ended dates, or words that another table stores in another way.
- `keys` and `unnamed` look for the codes that say whose each row is.
"""
