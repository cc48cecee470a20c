"""Plays policies on environments, in lock-step batches spread over worker processes."""
