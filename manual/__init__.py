"""Builds the manual into a site: `make docs`."""
