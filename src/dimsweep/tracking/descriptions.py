"""The Markdown that leads from each page of the MLflow UI to a sweep's answer."""

import re

from dimsweep.inference.model import Model
from dimsweep.text import markdown
from dimsweep.tracking.entries import MAX_VALUE
from dimsweep.tracking.records import Run
from dimsweep.tracking.views import VIEW_TITLES, run_link, view_link
from dimsweep.wording import counted

MARK_TITLES = {
    "best": "best",
    "smallest": "recommended",
    "smallest-supervised": "recommended with labels",
    "smallest-features": "recommended features",
    "smallest-bytes": "recommended rounding",
}
UNCONCLUDED = "This sweep has no answer yet. If it was interrupted, repeat its command."
NAMED_COLUMNS = 20
_EXPERIMENT_START = "Latest dimsweep sweep: "


def _link(text: str, target: str) -> str:
    return f"[{markdown(text[:100])}]({target})"


def _pages(sweep: Run, *, concluded: bool) -> str:
    links = [_link(title, view_link("", sweep, view)) for view, title in VIEW_TITLES.items()]
    if concluded:
        links.append(_link("Report", run_link("", sweep, "report.html")))
    return " · ".join(links)


def of_sweep(sweep: Run, answer: str | None, marks: dict[str, Run]) -> str:
    """`answer` is Markdown, or None while there is none."""
    lines = [_pages(sweep, concluded=answer is not None)]
    lines += [
        f"**{MARK_TITLES.get(mark, mark).capitalize()}:** {_link(run.name, run_link('', run))}"
        for mark, run in marks.items()
    ]
    text = "\n\n".join([" · ".join(lines), UNCONCLUDED if answer is None else answer])
    return text if len(text) <= MAX_VALUE else text[: MAX_VALUE - 1] + "…"


def of_experiment(current: str, sweep: Run, *, concluded: bool) -> str | None:
    """None if the `current` description is one that somebody wrote."""
    if current and not re.fullmatch(rf"{_EXPERIMENT_START}\[.*\)", current):
        return None
    pages = _pages(sweep, concluded=concluded)
    return f"{_EXPERIMENT_START}{_link(sweep.name[:40], run_link('', sweep))} · {pages}"


def of_model(trial: Run, model: Model) -> str:
    """What it takes and how to load it, which MLflow's page of a logged model does not say."""
    schema = model.front.schema
    takes = f"rows of {counted(len(schema.positions), 'column')}"
    if schema.columns:
        names = [markdown(schema.columns[at][:40]) for at in schema.positions[:NAMED_COLUMNS]]
        more = ", …" if len(schema.positions) > NAMED_COLUMNS else ""
        takes += f" ({', '.join(names)}{more})"
    elif schema.image_shape:
        takes += f", or images of {' x '.join(map(str, schema.image_shape))}"
    return f"""\
**{markdown(trial.name)}** takes {takes}, with numbers of any dtype.

```python
model = mlflow.pyfunc.load_model("{trial.model_uri}")
labels = model.predict(model.input_example)
codes = model.predict(model.input_example, params={{"method": "transform"}})
```"""


def of_trial(current: str, sweep: Run, titles: str | None) -> str:
    """The `current` description, with one paragraph on the trial's place in this sweep."""
    target = run_link("", sweep)
    others = [part for part in current.split("\n\n") if part and f"]({target})." not in part]
    place = f"★ **{titles.capitalize()}** in" if titles else "A trial of"
    text = "\n\n".join([f"{place} the sweep {_link(sweep.name, target)}.", *others])
    return text if len(text) <= MAX_VALUE else "\n\n".join(others)
