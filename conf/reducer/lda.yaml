# Linear discriminants, with shrinkage. It uses the labels.
defaults: [/schema/lda@_here_, _self_]
_target_: dimsweep.reducers.linear.lda.LDA
