"""Agents that attend over a set: of recent observations, or of single inputs."""
