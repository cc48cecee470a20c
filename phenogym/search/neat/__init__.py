"""NEAT (Stanley and Miikkulainen 2002)."""
