"""CPPNs that begin with hidden layers: one whose weights are learned, and one whose weights a strategy finds."""
