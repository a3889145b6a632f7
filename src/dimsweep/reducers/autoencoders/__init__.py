"""Reducers that are trained networks."""
