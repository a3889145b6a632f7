"""Find how far a labelled dataset can be compressed before classification suffers."""

__version__ = "0.1.0"
