"""The commands. Each imports what is heavy only once its arguments have been read."""
