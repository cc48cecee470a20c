"""The compiled engine's physics: articulated bodies, with MuJoCo's soft contacts and joint stops.

The symbols are those of Featherstone, Rigid Body Dynamics Algorithms (2008). Every spatial vector is in the world's
axes, about the torso's origin, so none needs a transform from link to link.
"""
