"""A run: its loop of generations, its champion and its folder."""
