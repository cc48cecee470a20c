"""A genome with all that it needs to act, its file, and what users do with one."""
