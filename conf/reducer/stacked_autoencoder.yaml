# A deep autoencoder, trained one layer at a time and then as a whole.
defaults: [/schema/stacked_autoencoder@_here_, _self_]
_target_: dimsweep.reducers.stacked_autoencoder.StackedAutoencoder
k: 32                   # the code size
width: ${.k}            # another name for k
hidden: [512, 128]      # widths between the input and the code; the decoder mirrors them
activation: leaky_relu  # relu, linear, tanh, sigmoid, gelu, elu or leaky_relu
code_activation: auto   # auto: the activation, or linear under hidden layers
output: auto            # sigmoid or linear; auto: sigmoid for images, unless the units are linear
loss: mse               # mse, mae or bce
noise: 0.0              # Gaussian noise on the input, in standard deviations (denoising)
solver: adam            # adam or sgd
pretrain_epochs: null   # for each layer; null: a tenth of epochs
epochs: null            # null suits the number of rows
batch_size: null        # null suits the number of rows
lr: 0.003               # the peak learning rate
schedule: cosine        # cosine (after a warm-up) or constant
weight_decay: 0.0       # decoupled from the gradient, as in AdamW
patience: null          # epochs without a better validation loss; null: half of epochs, at least 5
