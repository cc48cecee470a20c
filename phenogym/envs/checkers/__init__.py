"""English draughts against a searching opponent, after Gauci and Stanley (2008)."""
