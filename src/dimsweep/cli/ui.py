"""`dimsweep ui`."""

import signal
import socket
import webbrowser
from argparse import ArgumentParser
from contextlib import suppress
from threading import Thread

from dimsweep.errors import InputError

HOST = "127.0.0.1"
USUAL_PORT = 5000
# A server's pages are not ours to add to, so there the reader has to make these choices.
WHAT_TO_PRESS = """\
To keep the columns and charts after a reload, press "Override saved view".
If a page shows traces and no runs, press "Model training" at the top left.
Charts draw 100 runs at first. For more, raise "Runs per request" below the list."""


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
    from dimsweep.tracking import lookup, ui_server, views
    from dimsweep.tracking.store import Store

    store = Store()
    with store.explaining_errors():
        sweep = lookup.find_sweep(store, options.sweep)
        views.supply_views(store, sweep)

    def show(server: str, advice: str) -> None:
        table, charts = (views.view_link(server, sweep, view) for view in ("table", "charts"))
        print(f"Leaderboard: {table}\nCharts:      {charts}")
        print(f"Answer:      {views.run_link(server, sweep)}\n{advice}", flush=True)
        if not options.no_browser:
            # Aside, since a browser may keep its caller waiting until it is closed.
            Thread(target=webbrowser.open, args=(table,), daemon=not store.is_server).start()

    if store.is_server:
        show(store.address, WHAT_TO_PRESS)
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        _listener(options.port) as listener,
        suppress(KeyboardInterrupt),
        store.explaining_errors(),
    ):
        address = f"http://{HOST}:{listener.getsockname()[1]}"
        ui_server.serve(store, listener, lambda: show(address, "Press Ctrl-C to stop."))
    return 0


def _listener(wanted: int | None) -> socket.socket:
    for port in [USUAL_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError, OverflowError):
            return socket.create_server((HOST, port))
    raise InputError(f"Port {wanted} is not free. Choose another with --port.")
