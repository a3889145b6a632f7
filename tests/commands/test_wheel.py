import os
import subprocess
import sys
import zipfile

from harness import ROOT


def test_the_wheel_runs_a_shipped_sweep_outside_the_checkout(project, tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        tops = {name.split("/")[0] for name in wheel.namelist()}
        wheel.extractall(tmp_path / "site")
    assert {top for top in tops if not top.endswith(".dist-info")} == {"dimsweep"}
    installed = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    process = project.start("train", "sweep=pca_k", "data=digits", "reducer.k=4,8", env=installed)
    assert "Best: pca k=" in project.finish(process)
