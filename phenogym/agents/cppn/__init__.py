"""Compositional pattern-producing networks: NEAT genomes with a function for each node (Stanley 2007)."""
