"""Painting a picture from its pixels' coordinates."""
