"""The headline sweep as a whole process, on an existing store, with nothing reused."""

from benchmarks.shapes import fashion_mnist
from benchmarks.timing import Workspace, print_heading, print_pair


def run(workspace: Workspace) -> None:
    path = fashion_mnist(workspace.folder)
    print_heading("Sweep and peer", "dimsweep: time, peak, mean test F1", "Peer", "Lead")
    for first, last in ((130, 145), (40, 55)):
        if not workspace.wants(name := f"k={first}:{last}"):
            continue
        commands = [
            ("-m", "src.train", "-m", "reducer=pca", f"reducer.k={first}:{last}"),
            ("-m", "benchmarks.peers.expert_pca", path, first, last, 1),
        ]
        ours, expert = workspace.in_turns(*commands)
        print_pair(f"{name}, expert", ours, expert)
        if first == 130 and workspace.wants(f"{name}, tutorial"):
            overrides = (f"+path={path}", f"+k=range({first},{last + 1})")
            tutorial = workspace.sweep("-m", "benchmarks.peers.tutorial_pca", "-m", *overrides)
            print_pair(f"{name}, tutorial", ours, tutorial)
