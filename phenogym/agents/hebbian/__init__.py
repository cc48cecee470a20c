"""Networks that learn within an episode, by Hebb's rule. A reset restores the weights of their birth."""
