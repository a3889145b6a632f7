"""Saved views of a sweep in the MLflow UI, and links into that UI.

MLflow does not document their format, so a browser test holds it.
"""

import json
from functools import lru_cache
from typing import Any
from urllib.parse import quote, urlencode

from dimsweep.digest import digest
from dimsweep.metric_names import is_score, on_test
from dimsweep.tracking.entries import param_name
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store

CONFUSION_IMAGE = "confusion_matrix"
MAX_PARAM_COLUMNS, MAX_COLUMN_NAME = 12, 50  # so that a view fits in a tag
VIEW_TITLES = {"table": "Leaderboard", "charts": "Charts"}
# MLflow opens in a mode for GenAI, which shows no runs.
_MODE = {"workflowType": "machine_learning"}
# Okabe and Ito's, which colour-blind readers can tell apart, and then five more.
_COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000"),
    *("#7F3C8D", "#8C6D31", "#999999", "#B2DF3A", "#E7298A"),
)
_COLOUR_TAG = "dimsweep.colour."


@lru_cache(maxsize=64)
def colour_of(store: Store, experiment_id: str, reducer: str) -> str:
    """The colour of a reducer's dots. An experiment gives each new reducer the next one."""
    tags, tag = store.experiment(experiment_id).tags, _COLOUR_TAG + digest(reducer)[:8]
    if tag not in tags:
        given = sum(key.startswith(_COLOUR_TAG) for key in tags)
        tags[tag] = _COLOURS[given % len(_COLOURS)]
        store.writer.tag_experiment(experiment_id, tag, tags[tag])
    return tags[tag]


def view_tag(sweep: Run, view: str) -> str:
    return f"mlflow.sharedViewState.{view}-{sweep.id}"


def view_link(server: str, sweep: Run, view: str) -> str:
    """`view` is "table" or "charts". Without a `server`, the link works within the UI."""
    query = _MODE | {"viewStateShareKey": f"{view}-{sweep.id}"}
    if view == "charts":
        query["compareRunsMode"] = "CHART"
    return _link(server, f"{sweep.experiment_id}/runs", query)


def run_link(server: str, run: Run, artifact: str = "") -> str:
    """To the run's page, or to one of its files."""
    page = f"{run.experiment_id}/runs/{run.id}"
    return _link(server, f"{page}/artifacts/{artifact}" if artifact else page, _MODE)


def _link(server: str, page: str, query: dict[str, str]) -> str:
    start = f"{server.rstrip('/')}/" if server else ""
    return f"{start}#/experiments/{page}?{urlencode(query, quote_via=quote)}"


def save_views(
    store: Store, sweep: Run, metric: str, swept: list[str], *, concluded: bool = False
) -> None:
    """Until the sweep is `concluded`, its runs have no ranks, and are ordered by their scores."""
    members = f"tags.`{Tag.member_of(sweep.id)}` != ''"
    params = [name for name in map(param_name, swept) if len(name) <= MAX_COLUMN_NAME]
    columns = [
        *(f"metrics.`{name}`" for name in dict.fromkeys(["k", metric, on_test(metric)])),
        *(f"params.`{name}`" for name in params[:MAX_PARAM_COLUMNS]),
        "metrics.`test/accuracy`",
        "metrics.`fit_seconds`",
        "attributes.`Dataset`",
        "attributes.`Models`",
    ]
    if concluded:
        columns.insert(0, f"tags.`{Tag.answer_of(sweep.id)}`")
        table = _sorted(members, f"tags.`{Tag.rank_in(sweep.id)}`", rising=True)
        # A chart draws only the runs that the table has loaded, which are the first 100.
        charts = _sorted(members, f"tags.`{Tag.drawn_in(sweep.id)}`", rising=True)
    else:
        members += " and attributes.status != 'FAILED'"  # a failed check still has a score
        table = _sorted(members, f"metrics.`{metric}`", rising=not is_score(metric))
        charts = _sorted(members, "metrics.`k`", rising=True)
    columns = list(dict.fromkeys(columns))
    shared = {
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": {column: _width(column) for column in columns},
        "runsHiddenMode": "SHOW_ALL",
    }
    for view, order in (("table", table), ("charts", charts)):
        saved = {
            "name": f"{VIEW_TITLES[view]}: {sweep.name[:80]}",
            "createdAt": sweep.start_time,
            "state": json.dumps(order | shared | _charts(metric), ensure_ascii=False),
        }
        text = json.dumps(saved, ensure_ascii=False)
        store.writer.tag_experiment(sweep.experiment_id, view_tag(sweep, view), text)


def supply_views(store: Store, sweep: Run) -> None:
    """Format 1 saved views only as a sweep ended, so an interrupted one has none."""
    if view_tag(sweep, "table") not in store.experiment(sweep.experiment_id).tags:
        metrics = sweep.json_tag(Tag.RANKING).get("metrics", ["val/f1_macro"])
        save_views(store, sweep, metrics[0], ["reducer"])


def _width(column: str) -> int:
    """In pixels: enough for its heading, and for a mark such as "★ best, recommended"."""
    return min(max(8 * len(column.partition(".")[2]) + 20, 90), 200)


def _sorted(search: str, key: str, *, rising: bool) -> dict[str, Any]:
    return {"searchFilter": search, "orderByKey": key, "orderByAsc": rising}


def _charts(metric: str) -> dict[str, Any]:
    scatter = {
        "type": "SCATTER",
        "xaxis": {"key": "k", "type": "METRIC"},
        "yaxis": {"key": metric, "type": "METRIC"},
        "runsCountToCompare": 1000,
    }
    charts = {
        "Score against k": scatter,
        "Confusion matrices": {
            "type": "IMAGE",
            "imageKeys": [CONFUSION_IMAGE],
            "step": 0,
            "showRunParams": False,
        },
    }
    return {
        "isAccordionReordered": True,
        "compareRunSections": [
            {
                "uuid": f"section{n}",
                "name": name,
                "display": True,
                "isReordered": True,
                "columns": 1,
                "cardHeight": 360 + 300 * n,
            }
            for n, name in enumerate(charts)
        ],
        "compareRunCharts": [
            {"uuid": f"chart{n}", "metricSectionId": f"section{n}", **chart}
            for n, chart in enumerate(charts.values())
        ],
    }
