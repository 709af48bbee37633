"""Several files as one model's bytes."""

import io
import zipfile
import zlib
from collections.abc import Mapping


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The entries carry no date, so equal files give equal bytes."""
    with zipfile.ZipFile(saved := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return saved.getvalue()


def unzipped(saved: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(saved)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error) as error:
        raise ValueError("the model is no zip file") from error
