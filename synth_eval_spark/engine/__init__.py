"""The seam to the engines: their interface, the hand-over to Python, merging, and their errors.

A scan has five tools. The first three read a table's snapshot if that has every column that is asked for.

- `transport.summarise` runs a kernel that yields partial states, and adds them up in the engine.
- `transport.transform` runs a kernel that yields rows, and gives a DataFrame.
- `shuffle.joins.joined` brings all tables' records with one digest to one reducer, for several joins at once.
- `shuffle.grouping.in_groups` gives a kernel each group's rows together and in order. Use it, never `repartition` with
  `sortWithinPartitions`, whose sort the embedded engine drops.
- `fetching.rows_with` goes back from `Batch.digests` to the rows, or a person's rows.
"""
