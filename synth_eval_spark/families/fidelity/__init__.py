"""How closely columns and pairs of columns are kept."""
