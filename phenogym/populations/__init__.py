"""Ask and tell: an encoding and a search, with all their state."""
