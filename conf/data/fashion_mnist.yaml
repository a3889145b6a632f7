# 70,000 images of clothing, 28 x 28, in 10 classes
defaults: [/schema/fashion_mnist@_here_, _self_]

_target_: dimsweep.data.fashion_mnist.load_fashion_mnist
path: null  # a folder with the four .gz files; null finds or downloads them

validation: 0.1  # share of the rows that are not test rows
test: 0.2  # unused: the dataset has its own 10,000 test rows
seed: 0  # draws the split
folds: null  # cross-validate over this many folds instead of one validation set
