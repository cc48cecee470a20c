"""Legged robots with faulty joints: the quadruped of Clune et al. (2011), a hexapod, or the user's own."""
