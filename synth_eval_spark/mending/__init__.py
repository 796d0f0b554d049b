"""From a candidate that fails to a table that passes: recipes, the ladder that chooses them, and writing.

`api/mending.py` has the order of the steps. A package named `mend` would hide the function of that name.
"""
