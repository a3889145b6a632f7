"""`dimsweep ui`."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import webbrowser
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.client import HTTPConnection, HTTPException
from time import sleep

import psutil

from dimsweep.errors import InputError, StoreError

HOST = "127.0.0.1"
USUAL_PORT = 5000


def main(arguments: list[str]) -> int:
    parser = ArgumentParser(
        "dimsweep ui", description="Open a sweep in the MLflow UI, on this machine only."
    )
    parser.add_argument(
        "sweep", nargs="?", help="its id, or an experiment (default: the latest sweep)"
    )
    parser.add_argument("--port", type=int, help=f"default: {USUAL_PORT}, or any free one")
    parser.add_argument("--no-browser", action="store_true", help="only print the links")
    options = parser.parse_args(arguments)
    from dimsweep.tracking import lookup
    from dimsweep.tracking.store import Store
    from dimsweep.tracking.views import view_link

    store = Store()
    with store.explaining_errors():
        sweep = lookup.find_sweep(store, options.sweep)

    def show(server: str) -> None:
        table, charts = (view_link(server, sweep, view) for view in ("table", "charts"))
        print(f"Leaderboard: {table}\nCharts:      {charts}", flush=True)
        if not options.no_browser:
            webbrowser.open(table)

    if store.is_server:
        show(store.address)
        return 0
    port = _free_port(options.port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _server(store.uri, port) as server:
        show(f"http://{HOST}:{port}")
        print("Press Ctrl-C to stop.", flush=True)
        return server.wait()
    return 0


def _free_port(wanted: int | None) -> int:
    for port in [USUAL_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError, OverflowError), socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    raise InputError(f"Port {wanted} is not free. Choose another with --port.")


@contextmanager
def _server(uri: str, port: int) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    # In the environment, where other users cannot read a password in it.
    settings = {"MLFLOW_BACKEND_STORE_URI": uri, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(
            [*command, "--workers", "1"], env=os.environ | settings, stdout=log, stderr=log
        )
        try:
            while not _answers(port):
                if server.poll() is not None:
                    log.seek(0)
                    raise StoreError(
                        f"The MLflow server did not start: {log.read().decode()[-400:]}"
                    )
                sleep(0.1)
            yield server
        finally:
            with suppress(psutil.NoSuchProcess):
                parent = psutil.Process(server.pid)
                for process in [*parent.children(recursive=True), parent]:
                    with suppress(psutil.NoSuchProcess):
                        process.terminate()
            server.wait()


def _answers(port: int) -> bool:
    connection = HTTPConnection(HOST, port, timeout=5)
    with suppress(OSError, HTTPException):
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
