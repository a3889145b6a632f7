"""Runs the docs' `sh` and `python` blocks exactly as written. Slow examples are in other blocks."""

import re
import shlex

import pytest
from sklearn.datasets import load_wine

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(
        r"^```(sh|python|yaml)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S
    )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name
)
def test_the_quick_examples_run(project, page):
    load_wine(as_frame=True).frame.to_csv("table.csv", index=False)
    for language, text in blocks(page):
        if language == "python":
            exec(text, {})
        elif language == "sh":
            for line in text.splitlines():
                program, *arguments = shlex.split(line, comments=True)
                assert program == "dimsweep"
                project.run(*arguments)
        elif path := re.match(r"# (conf/(\w+)/(\w+)\.yaml)", text):
            project.write(path[1], text)
            project.sweep(f"{path[2]}={path[3]}")
        else:
            project.write("sweeps/example.yaml", text)
            assert "to fit" in project.run("train", "sweep=example", "dry_run=true").out
    assert project.runs(status="FINISHED")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
