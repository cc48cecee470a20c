"""Searches: ``ask`` and ``tell`` over explicit, savable state. None starts a process or steps an environment."""
