"""Shaded pictures of solids on a floor, made with no display and no OpenGL."""
