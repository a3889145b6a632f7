# The arrays given to dimsweep.run_sweep in Python
defaults: [/schema/arrays@_here_, _self_]
_target_: dimsweep.data.arrays.from_arrays
