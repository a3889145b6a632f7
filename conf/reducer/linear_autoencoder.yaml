# A linear autoencoder, trained from random weights and checked against PCA.
defaults: [/schema/autoencoder@_here_, _self_]
_target_: dimsweep.reducers.autoencoder.Autoencoder
k: 32                  # the code size
width: ${.k}           # another name for k
hidden: []             # widths between the input and the code; the decoder mirrors them
activation: linear     # relu, linear, tanh, sigmoid, gelu, elu or leaky_relu
code_activation: auto  # auto: the activation, or linear under hidden layers
output: auto           # sigmoid or linear; auto: sigmoid for images, unless the units are linear
loss: mse              # mse, mae or bce
noise: 0.0             # Gaussian noise on the input, in standard deviations (denoising)
init: random           # random or pca
solver: auto           # adam, sgd or exact; auto: exact for a plain linear network, else adam
epochs: null           # null suits the number of rows; for the exact solver, the most iterations
batch_size: null       # null suits the number of rows
lr: 0.01               # the peak learning rate
schedule: cosine       # cosine (after a warm-up) or constant
weight_decay: 0.0      # decoupled from the gradient, as in AdamW
patience: null         # epochs without a better validation loss; null: half of epochs, at least 5
