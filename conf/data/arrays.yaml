# The arrays given to dimsweep.run_sweep in Python
defaults: [/schema/digits@_here_, _self_]

_target_: dimsweep.data.arrays.from_arrays
validation: 0.1  # share of the rows that are not test rows
test: 0.2  # share of all rows, unless test rows are given
seed: 0  # draws the split
folds: null  # cross-validate over this many folds instead of one validation set
