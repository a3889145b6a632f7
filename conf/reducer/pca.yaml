# Exact principal components. With none of the three settings, variance is 0.9.
defaults: [/schema/pca@_here_, _self_]
_target_: dimsweep.reducers.pca.PCA
k: null         # the code size
variance: null  # or: the smallest k that explains this share of the variance
elbow: false    # or: the k at the largest second difference of the eigenvalues
