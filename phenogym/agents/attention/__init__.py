"""AttentionAgent (Tang, Nguyen and Ha 2020): a controller that sees only where the most important patches are."""
