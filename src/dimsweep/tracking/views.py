"""Saved views of a sweep in the MLflow UI.

MLflow does not document their format, so a browser test holds it.
"""

import json
from typing import Any
from urllib.parse import quote, urlencode

from dimsweep.metric_names import is_score, on_test
from dimsweep.tracking.records import Run, Tag
from dimsweep.tracking.store import Store

CONFUSION_IMAGE = "confusion_matrix"
MAX_PARAM_COLUMNS = 12


def _members(sweep: Run) -> str:
    return f"tags.`{Tag.member_of(sweep.id)}` != ''"


def view_link(server: str, sweep: Run, view: str) -> str:
    """`view` is "table" or "charts"."""
    query = {"workflowType": "machine_learning", "viewStateShareKey": f"{view}-{sweep.id}"}
    if view == "charts":
        query["compareRunsMode"] = "CHART"
    path = f"#/experiments/{sweep.experiment_id}/runs"
    return f"{server.rstrip('/')}/{path}?{urlencode(query, quote_via=quote)}"


def save_views(store: Store, sweep: Run, metric: str, swept: list[str]) -> None:
    metrics = dict.fromkeys(["k", metric, on_test(metric)])
    columns = [
        *(f"metrics.`{name}`" for name in metrics),
        *(f"params.`{name}`" for name in swept[:MAX_PARAM_COLUMNS]),
        "metrics.`test/accuracy`",
        "metrics.`fit_seconds`",
    ]
    table = {
        "searchFilter": _members(sweep),
        "orderByKey": f"metrics.`{metric}`",
        "orderByAsc": not is_score(metric),
        "selectedColumns": columns,
        "columnOrder": columns,
        "runsHiddenMode": "SHOW_ALL",
    }
    for view, state in (("table", table), ("charts", table | _charts(metric))):
        tag = f"mlflow.sharedViewState.{view}-{sweep.id}"
        store.client.set_experiment_tag(sweep.experiment_id, tag, json.dumps(state))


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
