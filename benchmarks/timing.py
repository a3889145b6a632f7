"""Runs whole processes on an existing, empty store, and measures them."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from time import perf_counter

ROOT = Path(__file__).parents[1]
REPEATS = 3
DIMSWEEP = ("-m", "dimsweep")
# The first three would hold either side back; the last would send it to another store.
UNSET = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE", "MLFLOW_TRACKING_URI")
# A child starts with its parent's peak memory on record, so a small process stands between.
MEASURE = """
import resource, subprocess, sys
status = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak / (1e6 if sys.platform == "darwin" else 1e3))
sys.exit(status)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    output: str = ""
    score: float | None = None

    def __str__(self) -> str:
        score = "" if self.score is None else f", {self.score:.5g}"
        return f"{self.seconds:.3g} s, {self.megabytes:,.0f} MB{score}"


def python(*arguments: object, folder: Path, status: int = 0, **extra: str) -> Measured:
    environment = {key: value for key, value in os.environ.items() if key not in UNSET}
    environment |= {"MLFLOW_DISABLE_TELEMETRY": "true", "PYTHONPATH": str(ROOT), **extra}
    command = [sys.executable, "-S", "-c", MEASURE, sys.executable, *map(str, arguments)]
    started = perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    seconds = perf_counter() - started
    if done.returncode != status:
        raise RuntimeError(f"{arguments} failed:\n{done.stdout}{done.stderr}")
    output, _, peak = done.stdout.rstrip().rpartition("\n")
    return Measured(seconds, float(peak), output)


def inside(module: str, *arguments: object, folder: Path) -> Measured:
    """For a module that times one call itself, and prints [seconds, score]."""
    process = python("-m", module, *arguments, folder=folder)
    seconds, score = json.loads(process.output.splitlines()[-1])
    return Measured(seconds, process.megabytes, score=score)


def middle(runs: list[Measured]) -> Measured:
    target = median(run.seconds for run in runs)
    return min(runs, key=lambda run: abs(run.seconds - target))


def print_heading(*columns: str) -> None:
    print(f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_pair(name: str, ours: Measured, peer: Measured) -> None:
    print_row(name, ours, peer, f"{peer.seconds / ours.seconds:.1f}x")


class Workspace:
    def __init__(self, folder: Path, only: str, files: list[str] | None = None) -> None:
        self.files = files or []  # real datasets, beside the built-in ones
        self.folder, self._only = folder.resolve(), only
        self.folder.mkdir(parents=True, exist_ok=True)

    def wants(self, case: str) -> bool:
        return bool(re.search(self._only, case))

    @cached_property
    def _empty_store(self) -> Path:
        from dimsweep.tracking.sqlite import SqliteFile

        store = SqliteFile(self.folder / "empty" / "mlflow.db")
        store.create()
        return store.path

    @contextmanager
    def project(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            shutil.copy(self._empty_store, folder)
            yield Path(folder)

    def sweep(self, *arguments: object, **extra: str) -> Measured:
        """Its score is the mean test F1 of the runs that it logged."""
        with self.project() as folder:
            return scored(python(*arguments, folder=folder, **extra), folder)

    def in_turns(self, *commands: tuple[object, ...]) -> list[Measured]:
        """Each sweep's median. The first to touch gigabytes of memory pays more for it."""
        rounds = [[self.sweep(*command) for command in commands] for _ in range(REPEATS)]
        return [middle(list(runs)) for runs in zip(*rounds, strict=True)]


def stored_runs(folder: Path) -> list:
    from dimsweep.tracking.store import Store

    store = Store(f"sqlite:///{folder}/mlflow.db")
    return store.runs(list(store.experiments().values()), {})


def scored(measured: Measured, folder: Path) -> Measured:
    runs = [run for run in stored_runs(folder) if "test/f1_macro" in run.metrics]
    mean = sum(run.metrics["test/f1_macro"] for run in runs) / len(runs)
    return Measured(measured.seconds, measured.megabytes, measured.output, round(mean, 4))
