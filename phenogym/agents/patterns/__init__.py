"""Agents that fill a grid, such as a body or a picture, with a value at each point."""
