"""Training runs: their settings, their loop and their folder."""
