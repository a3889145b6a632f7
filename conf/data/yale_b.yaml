# Yale Faces B, the published subset: 2,000 images of 10 people, 30 x 20
defaults: [/schema/yale_b@_here_, _self_]

_target_: dimsweep.data.yale.load_yale_b
path: null  # yale.RData or the full MATLAB file; null downloads the subset

validation: 0.1  # share of the rows that are not test rows
test: 0.692  # share of all rows, as in Tran's 1,800 / 4,050 split
seed: 0  # draws the split
folds: null  # cross-validate over this many folds instead of one validation set
