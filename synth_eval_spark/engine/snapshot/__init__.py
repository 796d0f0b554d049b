"""A large table, read once and kept for the run.

A whole scan goes back to the table if it needs long notes, a column that was not profiled, or timestamps that turned
out to be dates. So do SQL, analyses and `rows_with`, which is why `inputs.changes` checks a table without a version at
the end. There is no snapshot with `person`, whose rows are kept in another form.
"""
