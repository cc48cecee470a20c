"""Fixed networks whose weights are written by something smaller."""
