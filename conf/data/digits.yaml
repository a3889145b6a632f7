# 1,797 handwritten digits, 8 x 8; needs no download
defaults: [/schema/digits@_here_, _self_]

_target_: dimsweep.data.digits.load_digits

validation: 0.1  # share of the rows that are not test rows
test: 0.2  # share of all rows
seed: 0  # draws the split
folds: null  # cross-validate over this many folds instead of one validation set
