"""The Skinner box: learn, within an episode, which action each stimulus asks for."""
