"""Chooses the command, and turns errors into one line and an exit status."""

import gc
import os
import signal
import sys
import threading
import warnings
from contextlib import suppress
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from dimsweep import __version__
from dimsweep.errors import ClusterError, InputError, StoreError, suggestion
from dimsweep.interpreter import tuned_interpreter
from dimsweep.text import printable, without_passwords

COMMANDS = {
    "find": "say how far a dataset can be compressed",
    "train": "fit one setting, or with -m sweep over many",
    "compare": "show runs as a table",
    "report": "write a sweep's HTML report and figures",
    "ui": "open the latest sweep in the MLflow UI",
    "predict": "label new data with a stored model",
    "transform": "compress new data with a stored model",
}
USAGE = "\n".join(
    [
        "Find how far a labelled dataset can be compressed before classification suffers.\n",
        "usage: dimsweep COMMAND [--help]\n",
        *(f"  {name:<11}{purpose}" for name, purpose in COMMANDS.items()),
        "\nTry: dimsweep find digits",
    ]
)


def main(arguments: list[str]) -> int:
    command, *rest = arguments or ["--help"]
    if command in ("-h", "--help", "--version"):
        print(f"dimsweep {__version__}" if command == "--version" else USAGE)
        return 0
    try:
        if command not in COMMANDS:
            raise InputError(f"There is no command '{command}'. {suggestion(command, COMMANDS)}")
        status: int = import_module(f"dimsweep.cli.{command}").main(rest)
        return status
    except (InputError, StoreError, ClusterError) as error:
        print(f"error: {printable(without_passwords(str(error)))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt as error:
        print(f"Interrupted. {error}".strip(), file=sys.stderr)
        return int(getattr(error, "exit_status", 128 + signal.SIGINT))
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def run(arguments: list[str] | None = None) -> NoReturn:
    """The process's entry point."""
    # Idle BLAS threads should sleep, and not spin on the core that logging needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # On a busy machine, torch's threads would spin for one that is waiting for a core.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    with tuned_interpreter():
        status = main(sys.argv[1:] if arguments is None else arguments)
        gc.freeze()  # spares the exit a last collection
    if any(thread.name == "dimsweep-fit" for thread in threading.enumerate()) and status:
        # An interrupted fit may be deep inside a library, which an orderly exit would wait for.
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)
    sys.exit(status)
