"""The report, in a real browser."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from sklearn.datasets import load_digits

from dimsweep import run_sweep
from harness import require

QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
)


@pytest.fixture
def page():
    """Nothing but files and this machine can be reached; `page.outside` lists what was tried."""
    chromium = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1900, "height": 1400})
        page.outside = []

        def refuse(route):
            page.outside.append(route.request.url)
            route.abort()

        page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), refuse)
        yield page


def test_the_report_stands_alone_sorts_and_keeps_text_as_text(project, page):
    X, y = load_digits(return_X_y=True)
    hostile = "<img src=x onerror=document.title='hacked'>"
    project.write(
        "sweeps/mine.yaml",
        """
        overrides: ["reducer.k=2,10,30"]
        published: [{metrics: {test/accuracy: 0.123}}]
        """,
    )
    run_sweep(X, np.where(y == 0, hostile, y.astype(str)), "sweep=mine", f'+note="{hostile}"')
    stored = (project.artifacts(project.runs("sweep")[0]) / "report.html").read_text()
    project.run("report")
    assert (project.folder / "report.html").read_text() == stored
    page.goto((project.folder / "report.html").as_uri())
    expect(page.locator("h1")).to_contain_text("pca k=30")
    expect(page.locator("pre")).to_contain_text("<img src=x")
    expect(page.locator("table").nth(1)).to_contain_text("0.123")
    page.get_by_role("button", name="k", exact=True).click()
    assert page.locator("table").first.locator("td:nth-child(4)").all_inner_texts() == [
        "2",
        "10",
        "30",
    ]
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) >= 6
    assert min(widths) > 300
    assert page.title() != "hacked"
    assert page.outside == []


def test_only_the_figures_that_fit_are_exported(project):
    def exported(kind):
        shutil.rmtree("figures", ignore_errors=True)
        project.run("report", "--figures", "figures", "--format", kind)
        return {path.stem for path in (project.folder / "figures").glob(f"*.{kind}")}

    project.sweep("reducer=none")
    assert exported("png") == {"confusion_1", "per_class_f1"}
    project.sweep(
        "reducer=pca,autoencoder",
        "reducer.k=2:9",
        "reducer.epochs=3",
        "search.trials=12",
        "search.pruner=none",
        "search.metric=[val/f1_macro,k]",
    )
    assert exported("pdf") == {
        *("score_vs_k", "error_vs_k", "search_history", "importance", "pareto", "per_class_f1"),
        *("confusion_1", "confusion_2", "variance", "components", "reconstructions", "codes_2d"),
        "loss_curves",
    }
