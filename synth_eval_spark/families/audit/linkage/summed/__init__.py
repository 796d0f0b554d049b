"""Linking by many small hits, added up for each pair of people: the phrases of free text, and a person's rows."""
