"""Trains networks with PyTorch Lightning. They come in and go out as NumPy layers.

Importing torch takes seconds, so estimators import these modules only when they fit. The
exceptions are `learner` and `tasks`, which are plain data.
"""

# What a fit imports: these modules.
LATE_IMPORTS = ("dimsweep.networks.groups", "dimsweep.networks.exact")
