"""What the tests that run H2O share."""

from pathlib import Path

import pytest

from tunecourt.core.errors import InputError
from tunecourt.models.h2o_jvm import check_machine


def _obstacle():
    try:
        return check_machine()
    except InputError as error:
        return str(error)


needs_h2o = pytest.mark.skipif((_why := _obstacle()) is not None, reason=str(_why))


def keys(cluster):
    """Every frame and model on it."""
    frames, models = (cluster.call("GET", f"/3/{kind}")[kind.lower()] for kind in ("Frames", "Models"))
    return {each["frame_id"]["name"] for each in frames} | {each["model_id"]["name"] for each in models}


def processes_using(folder):
    """Those that name it on their command line. Empty where there is no /proc."""
    found = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [int(file.parent.name)] * (str(folder).encode() in file.read_bytes())
        except OSError:
            continue
    return found
