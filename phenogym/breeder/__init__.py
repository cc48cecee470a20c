"""``phenogym breed``: interactive evolution in a browser. Its manual page is ``docs/breeding.md``."""
