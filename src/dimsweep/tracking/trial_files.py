"""The artifacts of a trial that gave a result."""

import io
from pathlib import Path
from time import time
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image

from dimsweep import scoring
from dimsweep.arrays import Array
from dimsweep.figures.confusion_picture import picture
from dimsweep.text import csv_text
from dimsweep.tracking.artifacts import DETAILS
from dimsweep.tracking.views import CONFUSION_IMAGE
from dimsweep.trial.result import Result


def write_result(result: Result, name: str, folder: Path) -> None:
    details = result.details | _curves(result)
    _write_details(details, folder / DETAILS)
    splits = [split for split in ("val", "test") if f"{split}_rows" in details]
    if splits:
        _write_predictions(result, splits, folder / "predictions.parquet")
        split, classes = splits[-1], details["classes"].tolist()
        counts = scoring.confusion(
            details[f"{split}_labels"], details[f"{split}_predicted"], len(classes)
        )
        _write_tables(counts, classes, folder)
        _write_confusion(picture(counts, classes, f"{name}, {split} rows"), folder)
    for file, rows in result.tables.items():
        (folder / file).write_text(csv_text(rows), encoding="utf-8")
    if result.epochs and "reconstructions" in details:
        from dimsweep.figures import pictures

        pictures.reconstruction_sheet(details).save(folder / "reconstructions.png")
    if "equivalence_angles" in details:
        from dimsweep.figures import networks
        from dimsweep.figures.style import to_bytes

        (folder / "equivalence.png").write_bytes(to_bytes(networks.equivalence(details), "png"))


def _write_details(details: dict[str, Array], path: Path) -> None:
    """An .npz file. Only whole numbers and text are compressed: floats barely shrink, slowly."""
    with ZipFile(path, "w") as archive:
        for name, array in details.items():
            content = io.BytesIO()
            np.save(content, array, allow_pickle=False)
            method = ZIP_STORED if np.asarray(array).dtype.kind == "f" else ZIP_DEFLATED
            archive.writestr(f"{name}.npy", content.getvalue(), method, compresslevel=1)


def _curves(result: Result) -> dict[str, Array]:
    """For each phase of training, rows of (epoch, training loss, validation loss)."""
    phases: dict[str, list[tuple[float, float, float | None]]] = {}
    for epoch in result.epochs:
        point = (epoch.number, epoch.train_loss, epoch.validation_loss)
        phases.setdefault(f"curve_{epoch.phase}", []).append(point)
    return {name: np.array(points, dtype=float) for name, points in phases.items()}


def _write_predictions(result: Result, splits: list[str], path: Path) -> None:
    details, classes = result.details, pa.array(result.model.classes)

    def joined(part: str) -> Array:
        return np.concatenate([details[f"{split}_{part}"] for split in splits])

    sizes = [len(details[f"{split}_rows"]) for split in splits]
    columns = {
        "split": pa.array(splits).take(np.repeat(np.arange(len(splits)), sizes)),
        "row": joined("rows").astype(np.int64),
        "label": classes.take(joined("labels")),
        "predicted": classes.take(joined("predicted")),
    }
    if "val_folds" in details:  # a test row has none
        folds = [details["val_folds"].astype(np.int32), *(np.zeros(n, np.int32) for n in sizes[1:])]
        columns["fold"] = pa.array(np.concatenate(folds), mask=np.arange(sum(sizes)) >= sizes[0])
    if all(f"{split}_probabilities" in details for split in splits):
        by_class = np.ascontiguousarray(joined("probabilities").T, dtype=np.float32)
        for name, probabilities in zip(result.model.classes, by_class, strict=True):
            columns[f"p({name})"] = probabilities
    pq.write_table(
        pa.table(columns),
        path,
        use_dictionary=["split", "label", "predicted"],
        column_encoding={"row": "DELTA_BINARY_PACKED"},
    )


def _write_tables(counts: Array, classes: list[str], folder: Path) -> None:
    scores = [
        scoring.per_class(counts, f"{s}_macro").tolist() for s in ("precision", "recall", "f1")
    ]
    tables: dict[str, list[Any]] = {
        "confusion_matrix.csv": [
            ["label", *classes],
            *([name, *row] for name, row in zip(classes, counts.tolist(), strict=True)),
        ],
        "per_class.csv": [
            ["class", "precision", "recall", "f1", "support"],
            *zip(classes, *scores, counts.sum(axis=1).tolist(), strict=True),
        ],
    }
    for name, rows in tables.items():
        (folder / name).write_text(csv_text(rows), encoding="utf-8")


def _write_confusion(image: Image.Image, folder: Path) -> None:
    png = io.BytesIO()
    image.save(png, "png", compress_level=1)
    (folder / "confusion_matrix.png").write_bytes(png.getvalue())
    # The two files that `log_image(key=...)` would write for the UI's charts, without MLflow.
    (folder / "images").mkdir(exist_ok=True)
    stem = f"images/{CONFUSION_IMAGE}+step+0+timestamp+{int(time() * 1000)}+0"
    (folder / f"{stem}.png").write_bytes(png.getvalue())
    image.convert("RGB").reduce(2).save(folder / f"{stem}+compressed.webp", method=0)
