# Principal components. With none of the three settings, variance is 0.9.
defaults: [/schema/pca@_here_, _self_]
_target_: dimsweep.reducers.linear.pca.PCA
