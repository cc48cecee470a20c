"""Evolved merges of PyTorch models that share a base. The manual page is ``docs/merging.md``."""

from phenogym.merging.recipes import merge_by_recipe, ties_merge

__all__ = ["merge_by_recipe", "ties_merge"]
