"""A server may carry out a write whose answer is then lost. MLflow repeats only some of those."""

import shutil
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from dimsweep.cli.main import main
from harness import background, free_port


class Gateway(BaseHTTPRequestHandler):
    """Passes every request on, and loses the first answer to each kind of POST."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        connection = HTTPConnection("127.0.0.1", self.server.target)
        connection.request(self.command, self.path, body, dict(self.headers))
        answer = connection.getresponse()
        content, status = answer.read(), answer.status
        connection.close()
        if self.command == "POST" and self.path not in self.server.seen:
            self.server.seen.add(self.path)
            content, status = b"", 504
        self.send_response(status)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def log_message(self, *_):
        pass


@pytest.fixture
def lossy(new_project, empty_store, tmp_path, monkeypatch):
    port, folder = free_port(), tmp_path / "server"
    folder.mkdir()
    options = ("--backend-store-uri", f"sqlite:///{shutil.copy(empty_store, folder)}")
    options += ("--host", "127.0.0.1", "--port", port, "--workers", 1)
    with (
        background("mlflow", "server", *options, folder=folder, port=port),
        ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as gateway,
    ):
        gateway.target, gateway.seen = port, set()
        Thread(target=gateway.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{gateway.server_port}")
        monkeypatch.setenv("DIMSWEEP_DATA_DIR", str(tmp_path / "cache"))
        yield new_project
        gateway.shutdown()


def test_repeating_the_command_mends_what_lost_answers_leave(lossy):
    command = ["train", "-m", "data=digits", "reducer.k=2,20", "keep_models=1", "register=m@best"]
    assert 0 in (main(command) for _ in range(14))
    assert lossy.statuses("sweep") == ["FINISHED"]
    assert "RUNNING" not in lossy.statuses()
    assert len(lossy.runs(status="FINISHED")) == 2
    assert len(lossy.client.search_model_versions()) == 1
    assert "Fitted 0 trials, reused 2" in lossy.run(*command).out
