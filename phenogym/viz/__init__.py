"""Plots, videos and pages. None needs a display."""
