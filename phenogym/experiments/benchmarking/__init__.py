"""One standard score for any agent. The manual page is ``docs/benchmark.md``."""
