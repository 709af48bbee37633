import os
import subprocess
import sys

from tests.tables import ROOT


def test_the_wheel_runs_the_demo_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", "site"]
    subprocess.run([*install, *tmp_path.glob("*.whl")], check=True, capture_output=True)
    program = "import tunecourt.prompts as p; print(p.__file__); p.prompt('propose'); import tunecourt.__main__"
    command = [sys.executable, "-c", program, "demo", "--budget", "2"]
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": "site"}, capture_output=True, text=True, check=True)
    assert done.stdout.startswith(str(tmp_path / "site"))
    assert "Verdict: PASS" in done.stdout
