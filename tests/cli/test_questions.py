import os
import subprocess
import sys

import numpy as np
import pytest

import tunecourt

pty = pytest.importorskip("pty")


@pytest.mark.parametrize(("answer", "kept"), [(b"y\n", True), (b"\n", False)])
def test_on_a_terminal_a_suspect_is_a_question(customers, answer, kept):
    refunded = (customers["churn"] == "yes") & (customers.index % 3 == 0)
    customers.assign(refund=np.where(refunded, customers["noise"].abs(), np.nan)).to_csv("table.csv", index=False)
    ours, theirs = pty.openpty()
    os.write(ours, answer)
    command = [sys.executable, "-m", "tunecourt", "tune", "table.csv", "--target", "churn", "--budget", "1"]
    subprocess.run(
        command,
        stdin=theirs,
        stderr=theirs,
        stdout=subprocess.DEVNULL,
        check=True,
        timeout=90,
        env=os.environ | {"TERM": "dumb"},
    )
    assert b"Is refund known when a row is ranked?" in os.read(ours, 65536)
    assert ("refund" in tunecourt.load("runs/churn").result["features"]) == kept
