"""Genomes that are no networks: each stands for one array of values."""
