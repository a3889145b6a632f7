"""From a table's columns to labels, groups and encoded features."""
