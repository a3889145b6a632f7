"""`find` as a whole process, beside `GridSearchCV` on samples and the expert on Fashion-MNIST."""

from statistics import mean

from benchmarks.samples import samples
from benchmarks.shapes import fashion_mnist
from benchmarks.timing import DIMSWEEP, Workspace, print_heading, print_row, python, stored_runs

FIND = (*DIMSWEEP, "find")
PCA_ALONE = "reducer=none,pca"
IN_PYTHON = """
import sys, dimsweep, numpy as np
arrays = np.load(sys.argv[1])
dimsweep.find(arrays["X"], arrays["y"])
"""


def run(workspace: Workspace) -> None:
    if workspace.wants("samples"):
        on_samples(workspace)
    if workspace.wants("all of Fashion-MNIST"):
        on_fashion_mnist(workspace)


def on_samples(workspace: Workspace) -> None:
    print_heading("Sample", "find, PCA alone", "GridSearchCV", "Lead", "find", "dimsweep.find")
    leads = []
    for sample in samples(workspace.files, range(10, 11)):
        path = sample.saved(workspace.folder)
        with workspace.project() as folder:
            ours = python(*FIND, path, PCA_ALONE, folder=folder)
            coded = [run for run in stored_runs(folder) if run.params.get("reducer") == "pca"]
            sizes = sorted({int(run.metrics["k"]) for run in coded})
            peer = python("-m", "benchmarks.peers.grid_search", path, *sizes, folder=folder)
        with workspace.project() as folder:
            whole = python(*FIND, path, folder=folder)
        with workspace.project() as folder:
            called = python("-c", IN_PYTHON, path, folder=folder)
        leads.append(peer.seconds / ours.seconds)
        shape = f"{sample.name}, {' x '.join(map(str, sample.X.shape))}"
        print_row(shape, ours, peer, f"{leads[-1]:.1f}x", whole, called)
    print(f"\nThe lead is {mean(leads):.1f}x on average, and at least {min(leads):.1f}x.\n")


def on_fashion_mnist(workspace: Workspace) -> None:
    print_heading("All of Fashion-MNIST", "Time, peak")
    path = fashion_mnist(workspace.folder)
    commands = {
        "find, PCA alone": (*FIND, "fashion_mnist", PCA_ALONE),
        "The expert's 16 trials": ("-m", "benchmarks.peers.expert_pca", path, 130, 145, 1),
        "find, every reducer": (*FIND, "fashion_mnist"),
    }
    for name, command in commands.items():
        with workspace.project() as folder:
            print_row(name, python(*command, folder=folder))
