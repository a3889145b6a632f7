# A dense autoencoder: one layer of ReLU units, unless set otherwise.
defaults: [/schema/autoencoder@_here_, _self_]
_target_: dimsweep.reducers.autoencoders.dense.Autoencoder
