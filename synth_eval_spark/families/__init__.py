"""One folder for each family of metrics. `registry` lists them."""
