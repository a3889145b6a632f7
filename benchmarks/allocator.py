"""What a worker gains by lifting the allocator setting that `dask worker` gives it."""

import json
import sys
from contextlib import nullcontext
from time import process_time

import numpy as np

from benchmarks.timing import REPEATS, Workspace, print_heading, print_row, python


def run(workspace: Workspace) -> None:
    import dask
    import distributed  # noqa: F401  (it adds its defaults to Dask's configuration)

    name = "MALLOC_TRIM_THRESHOLD_"
    setting = {name: str(dask.config.get(f"distributed.nanny.pre-spawn-environ.{name}"))}
    print_heading("Case", "Lifted, CPU seconds", "As Dask sets it", "Ratio")
    lifted, plain = (
        np.median(
            [
                json.loads(python("-m", __name__, side, folder=workspace.folder, **setting).output)
                for _ in range(REPEATS)
            ]
        )
        for side in ("lifted", "plain")
    )
    case = "An autoencoder, k=64, five epochs on 10,000 x 784"
    print_row(case, f"{lifted:.2f}", f"{plain:.2f}", f"{plain / lifted:.1f}x")


def _fit(side: str) -> None:
    from dimsweep.execution.allocator import reusing_memory
    from dimsweep.reducers.autoencoders.dense import Autoencoder

    rows = np.random.default_rng(0).random((10_000, 784), np.float32)
    Autoencoder(k=64, epochs=1).fit(rows[:500])  # for the imports
    with reusing_memory() if side == "lifted" else nullcontext():
        started = process_time()
        Autoencoder(k=64, epochs=5).fit(rows)
        print(process_time() - started)


if __name__ == "__main__":
    _fit(sys.argv[1])
