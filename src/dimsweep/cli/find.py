"""`dimsweep find`: `dimsweep train sweep=find`, with the data as its first word."""

import shlex
from pathlib import Path

from dimsweep.cli.train import parse, train
from dimsweep.config.composer import Composer
from dimsweep.config.overrides import Override, literally
from dimsweep.errors import InputError

HELP = """\
usage: dimsweep find PATH_OR_DATASET [key=value ...]

Say how far a labelled dataset can be compressed before classification suffers.

  dimsweep find patients.csv
  dimsweep find fashion_mnist reducer=pca
  dimsweep find faces/ classifier=svm search.tolerance=0.02

It tries codes of many sizes, tunes the classifier for each and for the uncompressed
data, and recommends the smallest that is as good. It is 'dimsweep train sweep=find',
and takes every setting that 'dimsweep train --help' lists. The usual ones:

  data.label=NAME        the column of classes, if it is not found
  data.group=NAME        the column of subjects, if each has several rows
  data.labels_path=FILE  labels in a second file
  search.tolerance=0.01  the score that you would give up for a smaller code
  search.metric=val/f1_macro, val/balanced_accuracy, val/roc_auc or val/accuracy
  reducer=pca,lda        only these reducers
  register=NAME@ALIAS    put the recommended model in MLflow's registry"""


def main(arguments: list[str]) -> int:
    options = parse(arguments, "find")
    if options.help:
        print(HELP)
        return 0
    words = options.overrides
    data = [word for word in words if _names_data(word)]
    if len(data) > 1:
        raise InputError(
            f"find takes one dataset, but got {data[0]} and {data[1]}. Write settings as key=value."
        )
    settings = [word for word in words if word not in data]
    if not data and not any(word.startswith("data=") for word in settings):
        raise InputError("Give a file, a folder or a dataset, as in: dimsweep find table.csv")
    chosen = _data_overrides(data[0], Composer(options.config_dir)) if data else []
    options.overrides = ["sweep=find", *chosen, *settings]
    return train(options, shlex.join(["dimsweep", "find", *arguments]), brief=True)


def _names_data(word: str) -> bool:
    try:
        Override.read(word)
    except InputError:
        return True
    return len(word) < 255 and Path(word).exists()  # such as year=2024.csv


def _data_overrides(name: str, composer: Composer) -> list[str]:
    """A file of that name outranks a dataset."""
    if name in composer.options("data") and not Path(name).exists():
        return [f"data={name}"]
    return ["data=file", literally("data.path", name)]
