"""Applies a stored model: to files of any size, and as a scikit-learn transformer."""
