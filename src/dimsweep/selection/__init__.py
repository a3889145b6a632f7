"""From stored results to one typed recommendation."""
