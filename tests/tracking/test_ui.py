"""The MLflow UI in a real browser: from `dimsweep ui`, and from a server that proxies artifacts."""

import re
import shutil
from contextlib import ExitStack, suppress
from http.client import HTTPConnection
from urllib.parse import urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

from dimsweep.cli.main import main
from dimsweep.tracking.sweep_log import SweepLog
from harness import background, free_port, require

QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
)
SWEEP = ("train", "-m", "data=digits", "reducer=none,pca", "reducer.k=2,5,10")
BEST_FIRST = ["none", "pca k=10", "pca k=5", "pca k=2"]


@pytest.fixture
def page():
    """Nothing but this machine can be reached, and MLflow's assistant not at all."""
    chromium = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 2100, "height": 1500})
        page.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        page.context.route(
            re.compile(r"^https?://(?!127\.0\.0\.1)|/assistant/"), lambda r: r.abort()
        )
        yield page


@pytest.fixture(params=["local", "server"])
def open_ui(request, project, empty_store, tmp_path, monkeypatch):
    """Runs `dimsweep ui`, and gives what it printed."""

    def locally():
        ui = project.start("ui", "--no-browser", "--port", free_port())
        running.callback(project.finish, ui)
        running.callback(ui.terminate)
        return "".join(ui.stdout.readline() for _ in range(4))

    with ExitStack() as running:
        if request.param == "local":
            yield locally
            return
        port, folder = free_port(), tmp_path / "server"
        folder.mkdir()
        options = ("--backend-store-uri", f"sqlite:///{shutil.copy(empty_store, folder)}")
        options += ("--host", "127.0.0.1", "--port", port, "--workers", 1)
        running.enter_context(background("mlflow", "server", *options, folder=folder, port=port))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        monkeypatch.setenv("DIMSWEEP_DATA_DIR", str(tmp_path / "cache"))
        yield lambda: project.run("ui", "--no-browser").out


def visit(page, link):
    page.goto("about:blank")
    page.goto(link)


def expect_leaderboard(page, *headings):
    names = page.get_by_role("grid").get_by_role("link", name=re.compile("^(pca k=|none)"))
    expect(names).to_have_count(4)
    for heading in ("val/f1_macro", "test/f1_macro", *headings):
        expect(page.get_by_role("columnheader", name=heading).first).to_be_visible()
    by_height = sorted(names.all(), key=lambda name: name.bounding_box()["y"])
    assert [name.inner_text() for name in by_height] == BEST_FIRST


def test_every_screen_leads_to_the_answer(project, page, open_ui, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    project.sweep("reducer.k=3,5")
    with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
        patch.setattr(SweepLog, "conclude", interrupt)
        main(list(SWEEP))
    assert project.statuses("sweep") == ["FINISHED", "KILLED"]
    printed = open_ui()
    table, charts, answer = re.findall(r"http://\S+", printed)

    # The links work before the sweep has ended.
    page.goto(table)
    expect_leaderboard(page)

    # The table marks the best, and lasts.
    project.run(*SWEEP)
    visit(page, table)
    expect_leaderboard(page, "dimsweep.answer")
    expect(page.get_by_text("★ best")).to_be_visible()
    expect(page.get_by_text("Latest dimsweep sweep")).to_be_visible()
    if "Override saved view" in printed:
        page.get_by_role("button", name="Override saved view").click()
    page.reload()
    expect_leaderboard(page, "dimsweep.answer")

    # The best run's page says so, and names its dataset and model.
    page.get_by_role("grid").get_by_role("link", name="none", exact=True).click()
    expect(page.get_by_text(re.compile("★ Best.* in the sweep"))).to_be_visible()
    expect(page.get_by_text(re.compile(r"digits \([0-9a-f]{8}\)")).first).to_be_visible()
    expect(page.get_by_role("link", name="model", exact=True).first).to_be_visible()
    if "Model training" not in printed:
        expect(page.get_by_role("link", name="Models", exact=True)).to_be_visible()
    page.go_back()
    expect_leaderboard(page, "dimsweep.answer")
    page.get_by_role("button", name=re.compile("^(Views|Leaderboard: digits)")).click()
    expect(page.get_by_role("menu").get_by_text(re.compile("^Charts: digits"))).to_have_count(2)

    # The chart tells the reducers apart, and each run has its confusion matrix.
    visit(page, charts)
    dots = page.locator(".scatterlayer .point")
    expect(dots).to_have_count(4)
    assert len({dot.evaluate("dot => dot.style.fill") for dot in dots.all()}) == 2
    pictures = page.locator("img[src^=blob]")
    expect(pictures).to_have_count(4)
    assert all(picture.evaluate("i => i.naturalWidth") > 200 for picture in pictures.all())

    # The sweep's page lists the reused trial too, and links to the report.
    page.goto(answer)
    expect(page.get_by_role("link", name="pca k=5", exact=True)).to_be_visible()
    report = page.get_by_role("link", name="Report", exact=True)
    page.goto(report.evaluate("link => link.href"))
    expect(page.frame_locator("iframe").locator("h1")).to_be_visible()

    # A logged model has its scores, and says how to load it.
    page.goto(table.partition("/runs")[0] + "/models?workflowType=machine_learning")
    models = page.get_by_role("link", name="model", exact=True)
    expect(models).to_have_count(5)
    models.first.click()
    expect(page.get_by_text("val/f1_macro")).to_be_visible()
    expect(page.get_by_text(re.compile(r"load_model\(.runs:/"))).to_be_visible()

    # MLflow's guard against pages of other sites is still in place.
    connection = HTTPConnection("127.0.0.1", urlparse(table).port)
    connection.request("GET", "/", headers={"Host": "elsewhere.example"})
    assert connection.getresponse().status == 403
    connection.close()
