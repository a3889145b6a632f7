"""Trains networks with PyTorch Lightning. They come in and go out as NumPy layers.

Importing torch takes seconds, so estimators import these modules only when they fit. The
exception is `learner`, which is plain data.
"""
