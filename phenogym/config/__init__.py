"""A run's settings: where they come from, and the one place where they are resolved."""
