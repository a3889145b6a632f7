# Some of the original features, chosen with the labels.
defaults: [/schema/select@_here_, _self_]
_target_: dimsweep.reducers.linear.select.Select
