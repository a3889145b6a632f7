# Partial least squares on one-hot labels (PLS-DA).
defaults: [/schema/pls@_here_, _self_]
_target_: dimsweep.reducers.linear.pls.PLS
