"""What to play: an environment with its options and wrappers, and the seeds of its episodes."""
