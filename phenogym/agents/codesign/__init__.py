"""A soft robot's body and brain, evolved together."""
