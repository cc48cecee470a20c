"""Two robots in mazes of straight walls: Risi's with waypoints, and Lehman's deceptive ones."""
