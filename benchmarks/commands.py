"""Each command as a whole process, beside the peers' scripts and plain MLflow."""

import numpy as np

from benchmarks.shapes import SHAPES, Shape
from benchmarks.timing import DIMSWEEP, Workspace, middle, print_heading, print_pair, python

PLAIN = ("-m", "benchmarks.peers.commands")
API = """
import sys, dimsweep, numpy as np
arrays = np.load(sys.argv[1])
X, y = (np.concatenate([arrays[f"{part}_train"], arrays[f"{part}_val"]]) for part in "xy")
dimsweep.run_sweep(X, y, sys.argv[2], test=(arrays["x_test"], arrays["y_test"]))
"""


def run(workspace: Workspace) -> None:
    print_heading("Command", "dimsweep: time, peak, mean test F1", "Plain way", "Lead")
    here = workspace.folder
    if workspace.wants("--help"):
        plain = python("-m", "benchmarks.peers.tutorial_pca", "--help", folder=here)
        for arguments, status in ((("--help",), 0), (("reducer.kk=3",), 2)):
            runs = [
                python(*DIMSWEEP, "train", *arguments, folder=here, status=status) for _ in range(5)
            ]
            print_pair(f"train {arguments[0]}", middle(runs), plain)
    for shape in SHAPES:
        if workspace.wants(shape.name):
            _on_shape(workspace, shape)


def _on_shape(workspace: Workspace, shape: Shape) -> None:
    path = new = shape.file(workspace.folder)
    if path.suffix == ".npz":
        np.savez(new := workspace.folder / "new.npz", X=np.load(path)["x_test"])
    sizes = "reducer.k={}:{}:{}".format(*shape.sizes)
    sweeps = {
        "train": (*DIMSWEEP, "train", "-m", "data=file", f"data.path={path}", sizes),
        "expert": ("-m", "benchmarks.peers.expert_pca", path, *shape.sizes),
        **({"run_sweep": ("-c", API, path, sizes)} if path.suffix == ".npz" else {}),
    }
    timed = dict(zip(sweeps, workspace.in_turns(*sweeps.values()), strict=True))
    expert, (first, last, step) = timed.pop("expert"), shape.sizes
    jobs = ("-m", f"+path={path}", f"+k=range({first},{last + 1},{step})")
    tutorial = workspace.sweep("-m", "benchmarks.peers.tutorial_pca", *jobs)
    print_pair(f"train, {shape.name}", timed["train"], tutorial)
    for name, measured in timed.items():
        print_pair(f"{name}, beside the expert", measured, expert)
    with workspace.project() as ours, workspace.project() as theirs:
        python(*sweeps["train"], folder=ours)
        python(*sweeps["expert"], folder=theirs)
        for command in ("predict", "transform"):
            print_pair(
                command,
                python(*DIMSWEEP, command, "best", new, "-o", "output.parquet", folder=ours),
                python(*PLAIN, command, new, folder=theirs),
            )
        for command in ("compare", "report"):
            pair = python(*DIMSWEEP, command, folder=ours), python(*PLAIN, command, folder=theirs)
            print_pair(command, *pair)
