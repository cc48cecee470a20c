"""NEAT genomes used directly as networks."""
