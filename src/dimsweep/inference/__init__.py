"""Everything that a fitted model needs in order to run.

A copy of this package ships inside every logged model, under a name of its own. So it imports its
own modules relatively, and nothing else from dimsweep.
"""
