"""The report, in a real browser."""

import json
import re
import shlex
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix

from dimsweep import run_sweep
from dimsweep.figures.charts import Plot, Trace
from dimsweep.figures.raster import plot_picture
from dimsweep.figures.style import short_names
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


def measurements(classes, rows=120):
    """Only the first two columns tell the classes apart."""
    rng = np.random.default_rng(0)
    numbers = np.arange(rows) % len(classes)
    names = [f"a_very_long_name_of_measurement_{n}_in_millimetres" for n in range(12)]
    table = pd.DataFrame(rng.normal(size=(rows, len(names))), columns=names)
    table.iloc[:, :2] += [3.0, 1.8] * np.column_stack([numbers % 2, numbers // 2])
    return table, np.array(classes)[numbers]


def opened(project, page, *arguments):
    project.run("report", *arguments)
    page.goto((project.folder / "report.html").as_uri())


def figure(page, name):
    return page.locator(f"figure[data-name={name}]")


def column(page, heading):
    table = page.locator(".leaderboard table")
    place = table.locator("th").all_inner_texts().index(heading)
    return table.locator(f"td:nth-child({place + 1})").all_inner_texts()


def test_the_report_is_about_the_recommended_model(project, page):
    table, labels = measurements(["a", "b", "c", "d"])
    table.assign(label=labels).to_csv("plants.csv", index=False)
    project.run(
        *("train", "-m", "data=file", "data.path=plants.csv", "scaling=center"),
        *("reducer=none,pca,select", "reducer.k=2,11", "search.tolerance=0.3"),
    )
    rows = json.loads(project.run("compare", "--format", "json").out)
    (chosen,) = [row for row in rows if row["smallest"]]
    assert chosen["reducer"] == "pca" and not chosen["best"]
    opened(project, page)
    expect(page.locator("h1")).to_contain_text("Keep 2 of 12")
    expect(page.locator(".dataset")).to_contain_text("plants.csv: 120 rows")
    expect(page.locator(".method")).to_contain_text(re.compile("5-fold.* 96 rows.* 24 test.*macro"))
    expect(page.locator(".leaderboard .chosen")).to_contain_text("pca k=2")

    run = project.client.get_run(chosen["run_id"])
    logged = pd.read_parquet(project.artifacts(run) / "predictions.parquet")
    cells = figure(page, "confusion").locator("td:not(.corner)").all_inner_texts()
    assert len(logged) == 120
    assert [int(cell or 0) for cell in cells] == [
        *confusion_matrix(logged.label, logged.predicted).ravel()
    ]
    names = figure(page, "features").locator(".bars > :nth-child(odd)").all_inner_texts()
    assert set(names[:2]) == set(table.columns[:2])
    expect(figure(page, "kept_features")).to_contain_text(table.columns[0])
    assert page.locator("img").count() == 0

    table.to_csv("new.csv", index=False)
    for command in page.locator("pre.shell").inner_text().splitlines():
        assert chosen["run_id"] in command
        project.run(*shlex.split(command)[1:])
    assert pd.read_parquet("codes.parquet").filter(like="code").shape == (120, 2)

    line = figure(page, "score_vs_k").locator(".legend li", has_text=re.compile(r"^pca$"))
    colour = line.locator("path").get_attribute("stroke")
    assert colour == run.data.tags["mlflow.runColor"]
    for name in ("features", "per_class_f1"):
        assert colour in figure(page, name).locator(".bar i").first.get_attribute("style")
    for each in page.locator("figure").all():
        assert len(each.locator("figcaption").text_content()) > 10
        assert len(each.locator("[aria-label]").get_attribute("aria-label")) > 30


def test_the_report_stands_alone_and_keeps_text_as_text(project, page):
    X, y = load_digits(return_X_y=True)
    hostile = "<img src=x onerror=document.title='hacked'>"
    project.write(
        "sweeps/mine.yaml",
        """
        overrides: ["reducer.k=2,30", "code_bits=32,2", "data.folds=null"]
        published: [{metrics: {test/accuracy: 0.123}}]
        """,
    )
    labels = np.where(y == 0, hostile, y.astype(str))
    run_sweep(X, labels, "sweep=mine", f'+note="{hostile}"', image_shape=(8, 8))
    stored = (project.artifacts(project.runs("sweep")[0]) / "report.html").read_text()
    opened(project, page)
    assert (project.folder / "report.html").read_text() == stored
    expect(page.locator(".reproduce")).to_contain_text("<img src=x")
    expect(figure(page, "confusion")).to_contain_text(hostile)
    expect(figure(page, "score_vs_bytes")).to_contain_text("bytes a row")
    expect(page.locator(".published")).to_contain_text("0.123")
    pictures = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.alt])")
    assert len(pictures) == 3
    assert all(width > 300 and "pca k=30" in alt for width, alt in pictures)
    assert page.title() != "hacked"
    assert page.outside == []


def test_a_long_table_sorts_prints_whole_and_fits_a_phone(project, page):
    X, y = measurements(["one", "two"], rows=60)
    swept = "reducer.k=1:7", "classifier=svm", "classifier.gamma=0.001,0.00001,scale,0.02"
    run_sweep(X, y, *swept, "data.folds=null")
    opened(project, page)
    assert "seconds" not in page.locator(".leaderboard th").all_inner_texts()
    page.get_by_role("button", name="gamma", exact=True).click()
    assert column(page, "gamma")[::7] == ["1e-05", "0.001", "0.02", "scale"]

    board = page.locator(".leaderboard .scroll")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    for heading in ("setting", "val F1"):
        box = board.get_by_role("button", name=heading, exact=True).bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 375
    for text in (".legend li", ".plot text"):
        assert page.locator(text).first.bounding_box()["height"] >= 12

    page.set_viewport_size({"width": 700, "height": 1000})  # A4, within its margins
    page.emulate_media(media="print")
    assert board.locator("tbody tr").count() == 28
    assert board.evaluate("box => box.scrollWidth <= box.clientWidth")
    assert board.evaluate("box => box.scrollHeight <= box.clientHeight")


def test_no_model_is_offered_for_noise_and_an_unfinished_sweep_says_so(project, page):
    X, y = measurements(["a", "b"])
    sweep = run_sweep(X.iloc[:, 2:], y, "reducer.k=2,4").attrs["sweep_id"]
    opened(project, page)
    expect(page.locator("h1")).to_contain_text("no better than guessing")
    assert page.locator("pre.shell, .chosen, [role=alert]").count() == 0
    project.client.set_terminated(sweep, "KILLED")
    opened(project, page)
    expect(page.get_by_role("alert")).to_contain_text("interrupted")


def test_a_users_own_pca_is_reported_on(project):
    project.write("conf/reducer/pca.yaml", "_target_: sklearn.decomposition.PCA\nk: 4")
    project.sweep("reducer.k=4,20", "data.folds=null")
    page = (project.artifacts(project.runs("sweep")[0]) / "report.html").read_text()
    assert "Keep 20 of 64" in page and 'data-name="reconstructions"' in page


def test_only_the_figures_that_fit_are_exported(project):
    def exported(kind):
        shutil.rmtree("figures", ignore_errors=True)
        project.run("report", "--figures", "figures", "--format", kind)
        return {path.stem for path in (project.folder / "figures").glob(f"*.{kind}")}

    project.sweep("reducer=none", "data.folds=null")
    assert exported("png") == {"confusion", "per_class_f1"}
    project.sweep(
        *("reducer=pca,autoencoder", "reducer.k=2:9", "reducer.epochs=2", "data.folds=null"),
        *("search.trials=8", "search.pruner=none", "search.metric=[val/f1_macro,k]"),
    )
    assert exported("pdf") == {
        *("score_vs_k", "error_vs_k", "search_history", "importance", "pareto", "per_class_f1"),
        *("confusion", "variance", "components", "reconstructions", "codes_2d", "loss_curves"),
    }


def test_long_names_stay_apart_and_equal_lines_both_show():
    names = [f"the left hand, finger {n}, measured from its base to its tip" for n in range(12)]
    for group in (names, [*names, "other"]):
        cut = short_names(group)
        assert len(set(cut)) == len(group) and max(map(len, cut)) < 30
    x = np.array([1.0, 2, 3])
    traces = [Trace("under", x, x, "#ff0000"), Trace("over", x, x, "#0000ff")]
    plotted = np.asarray(plot_picture(Plot(traces, "k", "F1")))[:, :580]  # without the legend
    for colour in ((255, 0, 0), (0, 0, 255)):
        assert (abs(plotted - np.array(colour)).sum(axis=2) < 150).sum() > 300
