"""`python -m src.train` is `dimsweep train`."""

import sys

from dimsweep.cli.main import run

if __name__ == "__main__":
    run(["train", *sys.argv[1:]])
