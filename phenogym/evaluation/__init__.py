"""Objectives, which give genomes their fitness, and the rollouts that play episodes for them."""
