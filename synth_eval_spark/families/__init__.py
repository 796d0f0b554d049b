"""One folder for each family of metrics. `registry` lists them.

Beside the common counts, their scans read:

- copies, for `exposed_people`: real and the holdout three times, the other tables twice, and free text once;
- disclosure: the quasi-identifiers and the sensitive columns;
- fidelity: the combinations of the columns that a rule names;
- histories: each person's rows, in order;
- identifiers: real's identifiers, and each candidate's text and numbers;
- proximity: the numerics that differ from real's, and each table once for each batch of queries;
- utility: the columns that the analyses name, once, and a large table's packed rows about three times more.
"""
