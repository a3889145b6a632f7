"""How soon `sweep=autoencoder_search` reaches the score that it would reach without pruning."""

import sqlite3
from contextlib import closing

from benchmarks.timing import DIMSWEEP, Workspace, print_heading, print_row, python, stored_runs

SEEDS = (0, 1, 2)
MARGIN = 0.002


def _course(
    workspace: Workspace, seed: int, pruner: str
) -> tuple[float, list[tuple[float, float]]]:
    """The whole search's seconds, and (seconds, validation F1) for each finished trial."""
    search = (
        "sweep=autoencoder_search",
        f"search.seed={seed}",
        f"seed={seed}",
        f"search.pruner={pruner}",
    )
    with workspace.project() as folder:
        seconds = python(*DIMSWEEP, "train", *search, folder=folder).seconds
        with closing(sqlite3.connect(folder / "mlflow.db")) as database:
            ends = dict(database.execute("SELECT run_uuid, end_time FROM runs"))
        runs = [
            run for run in stored_runs(folder) if run.finished and "val/f1_macro" in run.metrics
        ]
    last = max(ends.values())
    return seconds, [
        (seconds - (last - ends[r.id]) / 1000, r.metrics["val/f1_macro"]) for r in runs
    ]


def run(workspace: Workspace) -> None:
    arms = [
        f"{arm}: {what}"
        for arm in ("Unpruned", "Pruned")
        for what in ("best F1", "whole search", "target reached")
    ]
    print_heading("Seed", *arms)
    for seed in (seed for seed in SEEDS if workspace.wants(f"seed {seed}")):
        courses = [_course(workspace, seed, pruner) for pruner in ("none", "quartile")]
        target = max(score for _, score in courses[0][1]) - MARGIN
        cells = []
        for seconds, trials in courses:
            reached = [f"{moment:.0f} s" for moment, score in sorted(trials) if score >= target]
            cells += [
                f"{max(score for _, score in trials):.4f}",
                f"{seconds:.0f} s",
                [*reached, "never"][0],
            ]
        print_row(seed, *cells)
