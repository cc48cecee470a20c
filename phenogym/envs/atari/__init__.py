"""Atari 2600 games, seen as the colour sheets of Hausknecht, Lehman, Miikkulainen and Stone (2014)."""
