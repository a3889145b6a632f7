# One autoencoder whose first k numbers are a good code for every k, as PCA's are.
defaults: [/schema/ordered_autoencoder@_here_, _self_]
_target_: dimsweep.reducers.autoencoders.ordered.OrderedAutoencoder
