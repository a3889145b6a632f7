# The first k columns, for embeddings that were trained to be cut.
defaults: [/schema/truncate@_here_, _self_]
_target_: dimsweep.reducers.linear.truncate.Truncate
