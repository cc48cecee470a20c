"""Fixed layers, with a set of weights for each member of a population."""
