# A convolutional autoencoder, for images of any size.
defaults: [/schema/conv_autoencoder@_here_, _self_]
_target_: dimsweep.reducers.autoencoders.convolutional.ConvAutoencoder
