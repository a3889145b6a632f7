# `dimsweep train --help` lists every setting, and `--cfg job` prints their values. To change a
# default, write it here or in an option's file, as in `scaling: center`.
defaults:
  - /schema/train@_here_
  - data: fashion_mnist
  - reducer: pca
  - classifier: logistic
  - _self_
