# A deep autoencoder, trained one layer at a time and then as a whole.
defaults: [/schema/stacked_autoencoder@_here_, _self_]
_target_: dimsweep.reducers.autoencoders.stacked.StackedAutoencoder
