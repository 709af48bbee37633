"""Our own server: whom it listens to, that it ends with us, and what is said where it cannot run."""

import os
import platform
import signal
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path

import pytest

from tests.jvm import needs_h2o, processes_using
from tests.tables import ROOT, customers, tune
from tunecourt.core.errors import InputError
from tunecourt.models import h2o_jvm
from tunecourt.models.h2o_use import using

HOLDING = """
import time
from tunecourt.models.h2o_use import using
with using(None) as use:
    print(use.cluster.url, flush=True)
    time.sleep(600)
"""
LOOPBACK = ("0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def addresses(pid):
    """The local address of each of its sockets, as the kernel spells it."""
    inodes = {os.path.realpath(file).rpartition("[")[2][:-1] for file in Path(f"/proc/{pid}/fd").iterdir()}
    tables = (Path("/proc/net", kind) for kind in ("tcp", "tcp6", "udp", "udp6"))
    rows = (line.split() for table in tables if table.exists() for line in table.read_text().splitlines()[1:])
    return [row[1].partition(":")[0] for row in rows if row[9] in inodes]


@needs_h2o
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_one_private_server_serves_nested_uses_and_ends_with_an_error(temporary):
    with pytest.raises(ZeroDivisionError), using(None) as outer:
        assert not processes_using(temporary)
        with using(None) as inner:
            cluster = inner.cluster
        assert outer.cluster is cluster
        assert cluster.call("GET", "/3/Cloud")["telemetry_enabled"] is False
        sockets = [address for pid in processes_using(temporary) for address in addresses(pid)]
        assert len(sockets) >= 2
        assert set(sockets) <= set(LOOPBACK)
        raise ZeroDivisionError
    assert (processes_using(temporary), list(temporary.iterdir())) == ([], [])
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@needs_h2o
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_the_server_and_its_files_go_when_we_are_ended(ending, temporary):
    script = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)" + HOLDING
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline().startswith("http://127.0.0.1:")
            assert list(temporary.iterdir())
        finally:
            child.send_signal(getattr(signal, ending))
        assert child.stdout.read() == ""
    for _ in range(600 if ending == "SIGKILL" else 0):
        if processes_using(temporary) or list(temporary.iterdir()):
            time.sleep(0.05)
    assert (processes_using(temporary), list(temporary.iterdir())) == ([], [])


@needs_h2o
def test_a_server_that_cannot_start_is_quoted(temporary, monkeypatch):
    monkeypatch.setattr(h2o_jvm, "_jar", lambda: temporary / "absent.jar")
    with pytest.raises(InputError, match=r"did not start.*absent\.jar"), using(None) as use:
        use.cluster.sweep()
    assert list(temporary.iterdir()) == []


def without_java(monkeypatch):
    for name in ("PATH", "JAVA_HOME", "H2O_JAVA_HOME"):
        monkeypatch.setenv(name, "")


def without_h2o(monkeypatch):
    real = metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: real("not-installed" if name == "h2o" else name))


def on_arm(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")


@needs_h2o
@pytest.mark.parametrize(
    ("obstruct", "terms", "said"),
    [
        (without_java, {}, "Install Java 17"),
        (without_h2o, {}, r'pip install "\.\[h2o\]"'),
        (on_arm, {}, "no XGBoost for .* on aarch64.*--engine xgboost"),
        (id, {"target": "spend", "metric": "pinball@0.9"}, "no quantile loss"),
        (id, {"engine": "xgboost", "h2o_url": "http://127.0.0.1:0"}, "needs --engine h2o"),
        (id, {"device": "cuda"}, "Drop --device"),
        (id, {"space": {"subsample": {"type": "float", "low": 0.5, "high": 1}}}, "Use sample_rate"),
    ],
)
def test_what_cannot_run_is_refused_before_any_folder_is_made(obstruct, terms, said, monkeypatch, tmp_path):
    obstruct(monkeypatch)
    with pytest.raises(InputError, match=said):
        tune(customers(400), **{"engine": "h2o"} | terms)
    assert list(tmp_path.iterdir()) == []


@needs_h2o
def test_a_url_that_is_no_h2o_is_refused(llm, tmp_path):
    with pytest.raises(InputError, match=r"does not answer as an H2O cluster.*--h2o-url"):
        tune(customers(400), engine="h2o", h2o_url=llm.url)
    assert list(tmp_path.iterdir()) == []
