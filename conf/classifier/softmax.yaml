# A softmax layer on a copy of an autoencoder's encoder; both are tuned on the labels.
defaults: [/schema/softmax@_here_, _self_]
_target_: dimsweep.classifiers.softmax.Softmax
epochs: null           # null suits the number of rows
batch_size: null       # null suits the number of rows
lr: 0.005              # the peak learning rate
weight_decay: 0.05     # decoupled from the gradient, as in AdamW
patience: null         # epochs without a better validation loss; null: half of epochs, at least 5
dropout: 0.4           # share of the code layer's inputs dropped in each step
label_smoothing: 0.05  # share of each label that is spread over all classes
class_weight: null     # balanced, or {class:weight,...}
