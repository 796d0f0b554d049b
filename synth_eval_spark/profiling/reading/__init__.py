"""What a column's spellings mean, where only the whole column or the other tables can tell."""
