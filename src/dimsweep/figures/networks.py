"""How networks trained."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from dimsweep.arrays import Array
from dimsweep.figures.pictures import montage, signed_to_grey
from dimsweep.figures.style import (
    ACCENT,
    COLOURS,
    MUTED,
    legend_room,
    look,
    panels,
    short,
    side_legend,
    styled,
    use_log,
)

PAIRS_SHOWN = 5


@styled()
def loss_curves(curves: dict[str, Array], title: str) -> Figure:
    """Each curve has rows of (epoch, training loss, validation loss)."""
    labels = [*(short(label, 48) for label in curves), "training rows", "validation rows"]
    figure, (axes,) = panels(right=legend_room(labels))
    handles = []
    for number, curve in enumerate(curves.values()):
        style, every = look(number), max(1, len(curve) // 8)
        axes.plot(curve[:, 0], curve[:, 1], color=style["color"], linestyle=":", linewidth=1)
        handles += axes.plot(
            curve[:, 0], curve[:, 2], markersize=4, markevery=every, linewidth=1.3, **style
        )
    losses = np.concatenate([curve[:, 1:].ravel() for curve in curves.values()])
    if np.nanmax(losses) > 10 * np.nanmin(losses) > 0:
        use_log(axes, "y")
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.set(title=title, xlabel="epoch", ylabel="loss")
    keys = [Line2D([], [], color=MUTED, linestyle=style) for style in (":", "-")]
    side_legend(axes, handles + keys, labels)
    return figure


@styled()
def equivalence(details: Mapping[str, Array], name: str = "") -> Figure:
    figure, (fall, bases) = panels(2, size=(3.3, 2.4), left=0.95)
    angles = np.maximum(details["equivalence_angles"], 1e-12)
    fall.plot(details["equivalence_steps"], angles, marker="o", markersize=3, color=COLOURS[0])
    fall.axhline(0.01, color=ACCENT, linestyle="--", linewidth=1)
    fall.text(0.02, 0.012, "limit", color=ACCENT, transform=fall.get_yaxis_transform(), va="bottom")
    use_log(fall, "y")
    fall.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    fall.set(title=short(name, 40) or "Angle to PCA's subspace", xlabel="training step")
    fall.set_ylabel("largest angle to PCA, degrees")
    pair = [details[f"equivalence_{side}"][:PAIRS_SHOWN] for side in ("components", "axes")]
    if len(details["image_shape"]):
        image = montage(list(map(signed_to_grey, pair)), details["image_shape"])
        bases.imshow(np.asarray(image), interpolation="bilinear")
        bases.set_yticks([image.height / 4, 3 * image.height / 4], ["PCA", "network"])
        bases.set_xticks([])
        bases.tick_params(length=0)
        bases.spines[:].set_visible(False)
    else:
        bases.plot(pair[0].ravel(), pair[1].ravel(), "o", markersize=3, color=COLOURS[0])
        bases.set(xlabel="loading in PCA", ylabel="loading in the network")
    bases.set_title("The leading axes of both")
    return figure
