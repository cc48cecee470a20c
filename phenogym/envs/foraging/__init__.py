"""Dangerous foraging, after Stanley, Bryant and Miikkulainen (2003)."""
