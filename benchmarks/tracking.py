"""What it costs to record trials, and what each way round MLflow's client saves."""

import json
import sys
from statistics import median
from time import perf_counter, thread_time
from unittest.mock import patch

from benchmarks.timing import Workspace, print_heading, print_row, python

SWEEP = ["train", "-m", "data=digits", "reducer.k=2:32:2"]
WAYS = {
    "direct": "as shipped",
    "client": "through MLflow's client",
    "log_image": "through MLflow's client, with its log_image",
    "first": "as shipped, in a machine's first store",
}


def run(workspace: Workspace) -> None:
    print_heading("16 trials in a new store", "opening: CPU, wall", "a trial: CPU, wall")
    for way, title in WAYS.items():
        if workspace.wants(way):
            with workspace.project() as folder:
                (folder / "mlflow.db").unlink()
                cache = {"DIMSWEEP_DATA_DIR": str(folder / "cache")} if way == "first" else {}
                output = python("-m", "benchmarks.tracking", way, folder=folder, **cache).output
            costs = json.loads(output.splitlines()[-1])
            print_row(title, *(f"{cpu * 1e3:,.0f} ms, {wall * 1e3:,.0f} ms" for cpu, wall in costs))


def timed(owner: type, method: str) -> list[tuple[float, float]]:
    """Fills with the CPU and wall seconds of each call, on the thread that makes it."""
    calls, original = [], getattr(owner, method)

    def call(*arguments: object) -> None:
        cpu, wall = thread_time(), perf_counter()
        original(*arguments)
        calls.append((thread_time() - cpu, perf_counter() - wall))

    setattr(owner, method, call)
    return calls


def measure(way: str) -> None:
    from dimsweep.cli.main import main
    from dimsweep.tracking import store, trial_files
    from dimsweep.tracking.sweep_log import SweepLog
    from dimsweep.tracking.trial_log import TrialLog
    from dimsweep.tracking.writer import ClientWriter

    if way in ("client", "log_image"):
        patch.object(store, "SqlWriter", lambda _: ClientWriter(store.Store().client)).start()
    if way == "log_image":
        client = None

        def log_image(image: object, folder: object) -> None:
            nonlocal client
            client = client or store.Store().client
            picture = image.convert("RGB")
            client.log_image(folder.parent.name, picture, key="confusion", synchronous=True)
            image.save(folder / "confusion_matrix.png", compress_level=1)

        patch.object(trial_files, "_write_confusion", log_image).start()
    opening = timed(SweepLog, "__init__")
    starts, ends = timed(TrialLog, "__init__"), timed(TrialLog, "settle")
    main(SWEEP)
    trial = [sum(median(call[n] for call in calls) for calls in (starts, ends)) for n in (0, 1)]
    print(json.dumps([opening[0], trial]))


if __name__ == "__main__":
    measure(sys.argv[1])
