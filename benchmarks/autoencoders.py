"""Autoencoder sweeps as whole processes: beside a tutorial's script, and on Dask workers."""

from benchmarks.shapes import fashion_mnist
from benchmarks.timing import DIMSWEEP, Workspace, print_heading, print_pair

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


def run(workspace: Workspace) -> None:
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
