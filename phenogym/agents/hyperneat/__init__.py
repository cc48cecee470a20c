"""The HyperNEAT family: a CPPN paints the weights of a substrate of neurons that have positions."""
