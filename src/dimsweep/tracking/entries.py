"""Writes to a run within MLflow's limits, and keeps the `Run` in memory in step."""

import json
import os
import re
from collections.abc import Iterable
from math import isfinite

from dimsweep.digest import digest
from dimsweep.text import without_passwords
from dimsweep.tracking.records import Run
from dimsweep.tracking.store import Store
from dimsweep.tracking.writer import Measurement

MAX_KEY, MAX_VALUE = 250, 5000  # within MLflow's limits for both params and tags
_UNFIT = r"[^\w ./-]" if os.name == "nt" else r"[^\w ./:-]"  # in a name, by MLflow's rule


def log_batch(
    store: Store,
    run: Run,
    *,
    metrics: Iterable[tuple[str, float, int]] = (),
    params: dict[str, str] | None = None,
    tags: dict[str, str] | None = None,
) -> None:
    """`metrics` holds (name, value, step). Those that are not finite are left out."""
    measured = measurements(metrics)
    params = {param_name(key): storable(value) for key, value in (params or {}).items()}
    tags = storable_tags(tags or {})
    store.writer.log(run, measured, params, tags)
    run.metrics.update((name, value) for name, value, _ in measured)
    run.params.update(params)
    run.tags.update(tags)


def set_tag(store: Store, run: Run, key: str, text: str | None) -> None:
    """Store `text` just as it is, or remove the tag if it is None. No change costs no write."""
    if run.tags.get(key) == text:
        return
    if text is None:
        store.writer.delete_tag(run, key)
        del run.tags[key]
    else:
        store.writer.log(run, [], {}, {key: text})
        run.tags[key] = text


def end_run(store: Store, run: Run, status: str) -> None:
    store.writer.set_status(run, status)
    run.status = status


def measurements(metrics: Iterable[tuple[str, float, int]]) -> list[Measurement]:
    return [
        Measurement(name, float(value), int(step))
        for name, value, step in metrics
        if isfinite(value)
    ]


def storable(text: str, limit: int = MAX_VALUE) -> str:
    """PostgreSQL refuses NUL, and no database takes the bytes of a file name that is not UTF-8."""
    text = without_passwords(text).replace("\0", r"\x00")
    return text.encode(errors="backslashreplace").decode()[:limit]


def storable_tags(tags: dict[str, str]) -> dict[str, str]:
    return {key: _storable_tag(text) for key, text in tags.items()}


def _storable_tag(text: str) -> str:
    """A tag that holds a JSON object stays one: its texts are masked and cut, each on its own."""
    if storable(text) == text or not text.startswith('{"'):
        return storable(text)
    try:
        content = json.loads(text)
    except ValueError:
        return storable(text)
    limit = MAX_VALUE
    while len(text := json.dumps(_cut(content, limit))) > MAX_VALUE and limit:
        limit //= 2
    return text[:MAX_VALUE]


def _cut(content: object, limit: int) -> object:
    if isinstance(content, str):
        return storable(content, limit)
    if isinstance(content, list):
        return [_cut(item, limit) for item in content[:limit]]
    if isinstance(content, dict):
        return {key: _cut(item, limit) for key, item in content.items()}
    return content


def param_name(key: str) -> str:
    """Keys may be users' text, such as class names. A digest keeps the altered ones distinct."""
    parts = re.sub(_UNFIT, "_", key).split("/")
    safe = "/".join(part if part.strip(".") else "_" for part in parts)
    safe = re.sub(r"^\.\.", "_", safe)
    if safe == key and len(key) <= MAX_KEY:
        return key
    return f"{safe[: MAX_KEY - 9]}_{digest(key)[:8]}"
