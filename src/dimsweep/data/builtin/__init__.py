"""The datasets that have a name of their own."""
