"""Run as `python h2o_keeper.py FOLDER COMMAND...`: the command lives only while standard input stays open.

A pipe closes however its writer dies, so even a killed Tunecourt leaves no JVM and no FOLDER behind.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Callable


def keep(folder: str, command: list[str]) -> None:
    child, ended = subprocess.Popen(command, stdin=subprocess.DEVNULL, cwd=folder), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

    def watch(wait: Callable[[], object]) -> None:
        wait()
        ended.set()

    for wait in (child.wait, lambda: os.read(0, 1)):
        threading.Thread(target=watch, args=(wait,), daemon=True).start()
    try:
        ended.wait()
    finally:
        child.kill()  # all that it holds is scratch
        child.wait()
        shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2:])
