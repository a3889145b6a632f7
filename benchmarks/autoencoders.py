"""Autoencoders in whole processes: beside plain Lightning and a tutorial, and on Dask workers."""

import json
from dataclasses import replace

from benchmarks.shapes import fashion_mnist
from benchmarks.timing import (
    DIMSWEEP,
    REPEATS,
    Measured,
    Workspace,
    middle,
    print_heading,
    print_pair,
    python,
    stored_runs,
)

WIDTHS, ACTIVATIONS = "8,16,32,64", "relu,tanh,elu"
SWEEP = (*DIMSWEEP, "train", "-m", "reducer=autoencoder", f"reducer.activation={ACTIVATIONS}")
# Prints the driver's own processor time, which leaves out its workers'.
DRIVER = """
import sys, time
from dimsweep.cli.main import main
main(sys.argv[1:])
print(time.process_time())
"""
# Each of N local workers gets the cores divided by N. This holds one worker to one thread.
ONE_THREAD = "import dask.system; dask.system.CPU_COUNT = 1\n"
PROCESSORS = {
    "this CPU": {},
    "without AVX-512": {
        "ATEN_CPU_CAPABILITY": "avx2",
        "ONEDNN_MAX_CPU_ISA": "AVX2",
        "OPENBLAS_CORETYPE": "Haswell",
    },
}
ONE_NETWORK = ("train", "reducer=autoencoder", "reducer.epochs=20", "reducer.patience=20")
WITHOUT_ONEDNN = """
import sys
from dimsweep.cli.main import main
from dimsweep.networks import products
products.HAS_ONEDNN = False
main(sys.argv[1:])
"""


def logged(workspace: Workspace, *command: str, **environment: str) -> Measured:
    """One autoencoder's `reducer_seconds`, and its validation loss after the last epoch."""
    with workspace.project() as folder:
        process = python(*command, *ONE_NETWORK, folder=folder, **environment)
        (metrics,) = (run.metrics for run in stored_runs(folder) if "val/loss" in run.metrics)
    return replace(process, seconds=metrics["reducer_seconds"], score=metrics["val/loss"])


def plain(workspace: Workspace, **environment: str) -> Measured:
    process = python("-m", "benchmarks.networks", "--plain", folder=workspace.folder, **environment)
    seconds, loss = json.loads(process.output.splitlines()[-1])
    return replace(process, seconds=seconds, score=loss)


def run(workspace: Workspace) -> None:
    print_heading("Training", "dimsweep: time, peak, validation loss", "Beside", "Lead")
    for processor, environment in PROCESSORS.items():
        if workspace.wants(name := f"one autoencoder as logged, {processor}, beside Lightning"):
            rounds = [
                (logged(workspace, *DIMSWEEP, **environment), plain(workspace, **environment))
                for _ in range(REPEATS)
            ]
            print_pair(name, *(middle(list(runs)) for runs in zip(*rounds, strict=True)))
    # It is used only with AVX-512. Elsewhere both sides run the same code.
    if workspace.wants(name := "one autoencoder with oneDNN's products, beside torch's own"):
        print_pair(name, logged(workspace, *DIMSWEEP), logged(workspace, "-c", WITHOUT_ONEDNN))
    if workspace.wants("ordered"):
        print(f"\n{python('-m', 'benchmarks.ordered', folder=workspace.folder).output}")
    print()
    print_heading("Sweep", "dimsweep: time, peak, mean test F1", "Beside", "Lead")
    if workspace.wants("tutorial"):
        overrides = (
            f"+path={fashion_mnist(workspace.folder)}",
            f"+width={WIDTHS}",
            f"+activation={ACTIVATIONS}",
        )
        print_pair(
            "12 autoencoders, beside the tutorial",
            workspace.sweep(*SWEEP, f"reducer.width={WIDTHS}"),
            workspace.sweep("-m", "benchmarks.peers.tutorial_autoencoder", "-m", *overrides),
        )
    for varied in ("reducer.lr=0.003:0.01:0.001", "seed=0:7"):
        if workspace.wants(name := f"24 autoencoders ({varied}) on two workers, beside one"):
            sweep = ("-c", ONE_THREAD + DRIVER, *SWEEP[2:], "reducer.width=32", varied)
            print_pair(name, *(workspace.sweep(*sweep, f"workers={n}") for n in (2, 1)))
    if workspace.wants("driver"):
        sweep = ("-c", DRIVER, "train", "-m", "data=digits", "reducer.k=11:60", "workers=1")
        few, many = (workspace.sweep(*sweep, f"classifier.C=1:{n}") for n in (1, 5))
        seconds = [float(run.output.splitlines()[-1]) for run in (few, many)]
        cost = 1000 * (seconds[1] - seconds[0]) / 200
        print(f"\nThe driver spends {cost:.0f} ms of processor time on a trial.")
