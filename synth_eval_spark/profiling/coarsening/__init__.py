"""The option `coarsened`: make every table as coarse as the candidates are, before anything is compared."""
