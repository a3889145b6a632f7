"""The same work, written without dimsweep."""
