"""Describes and draws figures from plain arrays. It knows nothing of runs or stores.

`charts` says what a figure shows. The report lays that out as HTML, and a sweep's PNG files are
drawn with Pillow, so that no sweep waits for Matplotlib. `paper` draws with it, for export.
"""
