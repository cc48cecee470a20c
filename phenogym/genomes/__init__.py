"""Genomes, and how they are made, varied, compared and edited. Nothing here knows which are kept, or what they do."""
