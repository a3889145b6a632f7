"""MLflow's own web application, served by this process, with a script that makes views last."""

import os
import socket
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

from dimsweep.tracking.store import Store

if TYPE_CHECKING:
    from flask import Response


def serve(store: Store, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    """Answer on `listener` until the process is told to stop."""
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    _ = store.client  # which refuses a database that MLflow would migrate
    import uvicorn
    from mlflow import server

    root = store.file.artifacts.as_uri() if store.file else "./mlruns"
    os.environ[server.constants.SERVE_ARTIFACTS_ENV_VAR] = "true"
    os.environ[server.constants.ARTIFACTS_DESTINATION_ENV_VAR] = "./mlartifacts"
    os.environ[server.constants.BACKEND_STORE_URI_ENV_VAR] = store.uri
    os.environ[server.constants.ARTIFACT_ROOT_ENV_VAR] = root
    server.handlers.initialize_backend_stores(store.uri, store.uri, root)
    server.app.after_request(_with_script)
    from mlflow.server.fastapi_app import app

    config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=2)
    on_ready()  # the socket already listens, so a request waits for the line below
    uvicorn.Server(config).run([listener])


def _with_script(response: "Response") -> "Response":
    from flask import Response, request
    from mlflow.server import app

    if request.path != "/" or response.status_code not in (200, 304):
        return response
    response.close()
    script = files(__package__).joinpath("ui_defaults.js").read_text(encoding="utf-8")
    page = Path(str(app.static_folder), "index.html").read_text(encoding="utf-8")
    return Response(page.replace("<head>", f"<head><script>{script}</script>", 1))
