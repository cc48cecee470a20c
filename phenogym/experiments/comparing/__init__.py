"""Users' own comparisons: agents × environments × seeds on the studies' runner, or runs that exist."""
