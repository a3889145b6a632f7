"""Reading datasets and splitting their rows.

    file -> formats -> Table, Variables or Images -> Samples -> Source -> Split

Libraries that are slow to import are imported by the readers that need them.
"""
