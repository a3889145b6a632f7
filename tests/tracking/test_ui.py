"""The MLflow UI, in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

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


def test_the_ui_opens_the_sorted_leaderboard_and_the_charts(project, page):
    project.sweep("reducer.k=3,5")
    project.sweep("reducer.k=2,5,30")
    ui = project.start("ui", "--no-browser")
    try:
        table, charts = (ui.stdout.readline().split()[-1] for _ in range(2))
        page.goto(table)
        names = page.get_by_role("link", name=re.compile("pca k="))
        expect(names).to_have_count(3, timeout=60_000)
        by_height = sorted(names.all(), key=lambda name: name.bounding_box()["y"])
        assert [name.inner_text() for name in by_height] == ["pca k=30", "pca k=5", "pca k=2"]
        for heading in ("val/f1_macro", "test/f1_macro", "reducer.k"):
            expect(page.get_by_role("columnheader", name=heading).first).to_be_visible()
        page.goto("about:blank")
        page.goto(charts)
        expect(page.locator(".scatterlayer .point")).to_have_count(3, timeout=60_000)
        pictures = page.locator("img[src^=blob]")
        expect(pictures).to_have_count(3, timeout=60_000)
        assert all(picture.evaluate("i => i.naturalWidth") > 200 for picture in pictures.all())
        tops = [picture.bounding_box()["y"] for picture in pictures.all()]
        assert tops[0] == tops[1]  # side by side
    finally:
        ui.terminate()
        project.finish(ui)
