# A convolutional autoencoder, for images of any size.
defaults: [/schema/conv_autoencoder@_here_, _self_]
_target_: dimsweep.reducers.conv_autoencoder.ConvAutoencoder
k: 32                  # the code size
width: ${.k}           # another name for k
hidden: [32, 64]       # channels of each convolution; each one halves the image
activation: gelu       # relu, linear, tanh, sigmoid, gelu, elu or leaky_relu
code_activation: auto  # auto: the activation, or linear under hidden layers
output: auto           # sigmoid or linear; auto: sigmoid for images, unless the units are linear
loss: mse              # mse, mae or bce
noise: 0.0             # Gaussian noise on the input, in standard deviations (denoising)
solver: adam           # adam or sgd
image_shape: null      # null: the data's; [1,-1] reads each row as a signal
epochs: null           # null suits the number of rows
batch_size: null       # null suits the number of rows
lr: null               # the peak learning rate; null: 0.006, and less for large images
schedule: cosine       # cosine (after a warm-up) or constant
weight_decay: 0.0      # decoupled from the gradient, as in AdamW
patience: null         # epochs without a better validation loss; null: half of epochs, at least 5
