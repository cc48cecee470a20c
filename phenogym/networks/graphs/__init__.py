"""Graphs as networks and as CPPNs."""
