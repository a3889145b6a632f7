"""Times dimsweep beside the plain way to do the same thing, and prints Markdown tables."""

import argparse
import os
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Workspace

SUITES = {
    "headline": "the PCA sweep on Fashion-MNIST, beside a tutorial's script and an expert's",
    "find_quality": "how good find's recommendation is, on rows that it never saw",
    "find_speed": "find, beside GridSearchCV and the expert",
    "bytes": "rounded codes, beside Faiss",
    "sparse": "a sweep over a sparse matrix, beside an expert's script",
    "logistic": "many small fits, and sparse rows",
    "fits": "each reducer and classifier, on five generated shapes",
    "supervised": "lda, pls and select, on the same shapes",
    "reading": "each file format",
    "commands": "each command and the Python API, on five generated shapes",
    "scale": "ten times the rows, 784 values of k, 500 trials and 5,000 runs",
    "streaming": "transform and predict on large files, beside hand-written loops",
    "tracking": "recording a trial and opening a store, beside MLflow's client",
    "allocator": "an autoencoder under the allocator setting of dask worker, and with it lifted",
    "autoencoders": "a 12-trial autoencoder sweep, and Dask workers",
    "pruning": "the shipped search with and without pruning",
}


def main() -> None:
    listing = "\n".join(f"  {name:<14}{purpose}" for name, purpose in SUITES.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"suites:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    parser.add_argument("--only", default="", help="only the cases whose name matches this pattern")
    parser.add_argument("--folder", type=Path, help="keep generated data here between calls")
    parser.add_argument(
        "--file",
        action="append",
        metavar="PATH[:LABEL]",
        help="a real dataset for the find suites; may be repeated",
    )
    options = parser.parse_args()
    if unknown := set(options.suites) - SUITES.keys():
        parser.error(f"no such suite: {', '.join(unknown)}")
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(options.folder or Path(scratch), options.only, options.file)
        for suite in options.suites or SUITES:
            print(f"\n## {suite}: {SUITES[suite]} ({os.cpu_count()} cores)\n", flush=True)
            import_module(f"benchmarks.{suite}").run(workspace)


if __name__ == "__main__":
    main()
