"""An H2O server of our own: one JVM that listens on loopback only, and reports to no one."""

import os
import platform
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import IO

from tunecourt.core.errors import InputError, missing_extra
from tunecourt.models.threads import cores

_HOST = "127.0.0.1"
_SECONDS_TO_START = 180
_OTHER_WAYS = "Or tune with --engine xgboost, or on a cluster of your own with --h2o-url."


def installed_version() -> str:
    try:
        return metadata.version("h2o")
    except metadata.PackageNotFoundError:
        raise missing_extra("H2O", "h2o") from None


def _jar() -> Path:
    """Found without importing h2o, whose client prints banners and keeps one connection for the whole process."""
    version = installed_version()
    jar = Path(str(metadata.distribution("h2o").locate_file("h2o/backend/bin/h2o.jar")))
    if not jar.is_file():
        raise InputError(f"This h2o package has no server. Run: pip install --force-reinstall h2o=={version}")
    return jar


def _java() -> str:
    homes = (os.environ.get(name) for name in ("H2O_JAVA_HOME", "JAVA_HOME"))
    for folder in (*(Path(home, "bin") for home in homes if home), None):
        if java := shutil.which("java", path=folder):
            return str(Path(java).absolute())
    raise InputError(
        "H2O needs Java, and there is none on PATH or in JAVA_HOME. Install Java 17 "
        f"(apt install openjdk-17-jre-headless, or brew install openjdk@17). {_OTHER_WAYS}"
    )


def check_machine() -> None:
    system, machine = platform.system(), platform.machine()
    if system not in ("Linux", "Darwin") or machine != "x86_64":
        raise InputError(f"H2O has no XGBoost for {system} on {machine}. Use Linux or macOS on x86-64. {_OTHER_WAYS}")
    _jar()
    # macOS has a `java` that only says that there is no Java.
    if subprocess.run([java := _java(), "-version"], capture_output=True, stdin=subprocess.DEVNULL).returncode:
        raise InputError(f"H2O needs Java, and {java} does not run. Install Java 17. {_OTHER_WAYS}")


def _free_port() -> int:
    """H2O takes the next one too."""
    while True:
        with socket.socket() as first, socket.socket() as second:
            first.bind((_HOST, 0))
            port: int = first.getsockname()[1]
            with suppress(OSError, OverflowError):
                second.bind((_HOST, port + 1))
                return port


def _command(folder: Path, port: int) -> list[str]:
    # Given a list of its peers, H2O looks for none by multicast.
    (peers := folder / "peers").write_text(f"{_HOST}:{port}\n")
    return [
        *(_java(), "-XX:-UsePerfData", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
        *(f"-Djava.io.tmpdir={folder}", f"-Duser.home={folder}", "-Dsys.ai.h2o.telemetry.disabled=true"),
        *("-jar", str(_jar()), "-name", f"tunecourt-{uuid.uuid4().hex}", "-flatfile", str(peers)),
        *("-ip", _HOST, "-web_ip", _HOST, "-port", str(port), "-disable_flow", "-allow_unsupported_java"),
        *("-ice_root", str(folder), "-log_level", "WARN", "-notify_local", str(folder / "ready")),
        *("-nthreads", str(max(2, cores()))),
    ]


@contextmanager
def own_server() -> Iterator[str]:
    """Its URL. On leaving, the JVM and all its files are gone."""
    check_machine()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tunecourt-h2o-")))
        log, port = stack.enter_context(tempfile.TemporaryFile()), _free_port()
        keeper = subprocess.Popen(
            [sys.executable, "-I", Path(__file__).with_name("h2o_keeper.py"), folder, *_command(folder, port)],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            env=os.environ | {"DO_NOT_TRACK": "1", "OMP_NUM_THREADS": str(cores())},
            start_new_session=True,  # Ctrl-C reaches only Tunecourt, so no trial is recorded as failed by it
        )
        # A byte, since a forked child of this process would keep the pipe open.
        stack.callback(keeper.communicate, b".")
        _await(keeper, folder / "ready", log)
        yield f"http://{_HOST}:{port}"


def _await(keeper: "subprocess.Popen[bytes]", ready: Path, log: IO[bytes]) -> None:
    """By a file, not by knocking at the port: another program could have taken that meanwhile."""
    deadline = time.monotonic() + _SECONDS_TO_START
    while not ready.exists():
        if keeper.poll() is not None or time.monotonic() > deadline:
            log.seek(0)
            said = " ".join(log.read().decode(errors="replace").split())[-300:] or "it said nothing"
            raise InputError(f"H2O's server did not start ({said}). It needs Java 17. {_OTHER_WAYS}")
        time.sleep(0.05)
