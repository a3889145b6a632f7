"""The settings of the autoencoders, and of the classifier that tunes one."""

from collections.abc import Sequence
from dataclasses import dataclass

from dimsweep.settings.classifiers import CLASS_WEIGHT, ClassWeight
from dimsweep.settings.declaring import schema, setting

ACTIVATION = "relu, linear, tanh, sigmoid, gelu, elu or leaky_relu"
HIDDEN = "widths between the input and the code; the decoder mirrors them"
LR = "the peak learning rate"
WEIGHT_DECAY = "decoupled from the gradient, as in AdamW"


@dataclass(eq=False, repr=False, kw_only=True)
class ScheduleSettings:
    epochs: int | None = setting(None, "null suits the number of rows")
    batch_size: int | None = setting(None, "null suits the number of rows")
    lr: float = setting(0.01, LR)
    weight_decay: float = setting(0.0, WEIGHT_DECAY)
    patience: int | None = setting(
        None, "epochs without a better validation loss; null: half of epochs, at least 5"
    )


@dataclass(eq=False, repr=False, kw_only=True)
class NetworkSettings(ScheduleSettings):
    k: int = setting(32, "the code size", alias="width")
    hidden: Sequence[int] = setting((), HIDDEN)
    activation: str = setting("relu", ACTIVATION)
    code_activation: str = setting("auto", "auto: the activation, or linear under hidden layers")
    output: str = setting(
        "auto", "sigmoid or linear; auto: sigmoid for images, unless the units are linear"
    )
    loss: str = setting("mse", "mse, mae or bce")
    noise: float = setting(0.0, "Gaussian noise on the input, in standard deviations (denoising)")
    solver: str = setting("adam", "adam or sgd")
    schedule: str = setting("cosine", "cosine (after a warm-up) or constant")


@schema("autoencoder")
@dataclass(eq=False, repr=False, kw_only=True)
class AutoencoderSettings(NetworkSettings):
    solver: str = setting("auto", "adam, sgd or exact; auto: exact for a plain linear network")
    init: str = setting("random", "random or pca")


@schema("stacked_autoencoder")
@dataclass(eq=False, repr=False, kw_only=True)
class StackedSettings(NetworkSettings):
    hidden: Sequence[int] = setting((512, 128), HIDDEN)
    activation: str = setting("leaky_relu", ACTIVATION)
    lr: float = setting(0.003, LR)
    pretrain_epochs: int | None = setting(None, "for each layer; null: a tenth of epochs")


@schema("ordered_autoencoder")
@dataclass(eq=False, repr=False, kw_only=True)
class OrderedSettings(NetworkSettings):
    k: int | None = setting(None, "where the code is cut; null: at width if that is set, else 32")  # type: ignore[assignment]
    width: int | None = setting(None, "the trained code's size; null: 64, doubled until it holds k")
    hidden: Sequence[int] | None = setting(None, f"{HIDDEN}; null: one layer that suits the width")  # type: ignore[assignment]
    activation: str = setting("elu", ACTIVATION)
    loss: str = setting("auto", "mse, mae or bce; auto: bce under a sigmoid output, else mse")
    noise: float | None = setting(None, "Gaussian, on the input; null: some on images, else none")  # type: ignore[assignment]
    lr: float = setting(0.003, LR)


@schema("conv_autoencoder")
@dataclass(eq=False, repr=False, kw_only=True)
class ConvolutionalSettings(NetworkSettings):
    hidden: Sequence[int] = setting(
        (32, 64), "channels of each convolution, which halves the image"
    )
    activation: str = setting("gelu", ACTIVATION)
    lr: float | None = setting(None, f"{LR}; null: 0.006, and less for large images")  # type: ignore[assignment]
    image_shape: Sequence[int] | None = setting(None, "null: the data's; [1,-1] reads a signal")


@schema("softmax")
@dataclass(eq=False, repr=False, kw_only=True)
class SoftmaxSettings(ScheduleSettings):
    lr: float = setting(0.005, LR)
    weight_decay: float = setting(0.05, WEIGHT_DECAY)
    patience: int | None = setting(
        None, "stop after so many epochs without gain on a tenth of the training rows; null: never"
    )
    dropout: float = setting(0.4, "share of the code layer's inputs dropped in each step")
    label_smoothing: float = setting(0.05, "share of each label that is spread over all classes")
    class_weight: ClassWeight = setting(None, CLASS_WEIGHT)
