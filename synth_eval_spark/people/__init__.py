"""People with several rows: bring each one's rows together, and make tables of people from them."""
