# 70,000 images of clothing, 28 x 28, in 10 classes
defaults: [/schema/fashion_mnist@_here_, _self_]
_target_: dimsweep.data.builtin.fashion_mnist.load_fashion_mnist
