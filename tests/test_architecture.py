import ast
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_iris

from harness import ROOT

PACKAGE = ROOT / "src/dimsweep"
# A part may import those on earlier lines, and none on its own line or later.
LAYERS = [
    ["arrays", "disk", "settings", "traits", "wording"],
    ["errors", "text", "metric_names", "model_names", "digest", "interpreter", "inference"],
    ["estimator", "scoring", "data", "config", "figures"],
    ["networks"],
    ["reducers"],
    ["classifiers"],
    ["trial"],
    ["execution", "tracking"],
    ["applying", "selection"],
    ["report", "sweep", "models"],
    ["api", "cli"],
    ["__init__", "__main__"],
]
LEVELS = {part: level for level, parts in enumerate(LAYERS) for part in parts}
ONLY_IN = {
    "hydra": {"config"},
    "mlflow": {"tracking", "sweep", "models"},
    "optuna": {"sweep", "report"},
    "dask": {"execution"},
    "distributed": {"execution"},
    "torch": {"networks"},
    "pytorch_lightning": {"networks"},
    "matplotlib": {"figures", "report"},
}


def imports():
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((part, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((part, [*node.module.split("."), alias.name]) for alias in node.names)


def test_data_flows_one_way():
    own = {(part, name[1]) for part, name in imports() if name[0] == "dimsweep"}
    edges = {(part, other) for part, other in own if other not in (part, "__version__")}
    assert {(part, other) for part, other in edges if LEVELS[other] >= LEVELS[part]} == set()


def test_each_framework_stays_in_its_place():
    assert {
        (part, name[0]) for part, name in imports() if part not in ONLY_IN.get(name[0], {part})
    } == set()


def test_the_code_that_ships_with_a_model_needs_no_dimsweep():
    assert [name for part, name in imports() if part == "inference" and name[0] == "dimsweep"] == []


@pytest.mark.parametrize(
    ("arguments", "status", "absent"),
    [
        (["train", "--help"], 0, {"numpy", "mlflow", "optuna"}),
        (["train", "reducer.kk=3"], 2, {"numpy", "mlflow", "optuna"}),
        *(
            ([name, "--help"], 0, {"numpy"})
            for name in ("find", "compare", "report", "ui", "predict")
        ),
        (["train", "data=digits"], 0, {"torch", "distributed"}),
        (["find", "rows.npz"], 0, {"torch", "distributed"}),
    ],
)
def test_a_command_imports_only_what_it_needs(project, arguments, status, absent):
    X, y = load_iris(return_X_y=True)
    np.savez("rows.npz", X=X, y=y)
    command = [sys.executable, "-X", "importtime", "-m", "dimsweep", *arguments]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == status, finished.stderr[-2000:]
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "dimsweep.cli.main" in imported
    assert not imported & absent
