# A linear autoencoder, trained from random weights and checked against PCA.
defaults: [/schema/autoencoder@_here_, _self_]
_target_: dimsweep.reducers.autoencoders.dense.Autoencoder
activation: linear
