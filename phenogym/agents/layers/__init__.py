"""Networks of fixed layers, whose weights are one vector for an evolution strategy."""
