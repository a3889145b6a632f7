"""Runs a plan: chooses trials, has them fitted, and records what comes back."""
