"""NEAT's genomes (Stanley and Miikkulainen 2002): nodes, and links that carry innovation numbers."""
