"""Every setting, declared once: its type, its default and what it means.

Estimators and readers inherit these dataclasses, Hydra's schemas are made from them, and `--help`
prints them. They import no numerical library, so that a mistake is answered at once.
"""
