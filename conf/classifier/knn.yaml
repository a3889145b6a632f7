# A vote among the nearest training rows.
defaults: [/schema/knn@_here_, _self_]
_target_: dimsweep.classifiers.knn.KNN
