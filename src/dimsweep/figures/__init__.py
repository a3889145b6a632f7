"""Draws figures from plain arrays. It knows nothing of runs or stores."""

import logging

logging.getLogger("matplotlib").setLevel(logging.ERROR)  # it announces building its font cache
