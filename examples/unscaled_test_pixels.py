"""Why Manning-Dahan's PCA scores may be 0.11 lower than ours.

Fits on standardised pixels, as the paper says, and then scores twice: on standardised test pixels,
and on raw ones from 0 to 255. The paper's code is not public, so the match is an inference.
"""

from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from dimsweep.classifiers.logistic import Logistic
from dimsweep.data.builtin.fashion_mnist import load_fashion_mnist
from dimsweep.reducers.identity import NoReduction
from dimsweep.reducers.linear.pca import PCA

PUBLISHED = [
    ("no reduction", NoReduction(), 0.75),
    ("PCA 3", PCA(3), 0.32),
    ("PCA 141", PCA(141), 0.73),
]

source = load_fashion_mnist()
pixels, labels = source.features.astype("float32"), source.labels
train, test = slice(60_000), slice(60_000, None)
scaler = StandardScaler().fit(pixels[train])

print(f"{'test macro F1':<14}{'published':>10}{'raw test pixels':>17}{'standardised':>14}")
for name, reducer, published in PUBLISHED:
    model = make_pipeline(reducer, Logistic()).fit(scaler.transform(pixels[train]), labels[train])
    raw, standardised = (
        f1_score(labels[test], model.predict(rows), average="macro")
        for rows in (pixels[test], scaler.transform(pixels[test]))
    )
    print(f"{name:<14}{published:>10.2f}{raw:>17.3f}{standardised:>14.3f}")
