# A softmax layer on a copy of an autoencoder's encoder; both are tuned on the labels.
defaults: [/schema/softmax@_here_, _self_]
_target_: dimsweep.classifiers.softmax.Softmax
