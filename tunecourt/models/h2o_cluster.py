"""An H2O cluster, through its REST API, and the things that we keep on it."""

import http.client
import json
import re
import threading
import time
import urllib.error
import urllib.request
import uuid
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlencode

from tunecourt.core.errors import InputError
from tunecourt.core.text import digest

_CHUNK_BYTES = 4 << 20
"""Left to H2O, it would depend on the machine."""
_SECONDS_TO_GREET, _SECONDS_TO_CANCEL = 10, 20
_POLLS = (0.005, 0.25)
_JOB_BUSY = ("CREATED", "RUNNING", "CANCEL_PENDING")


class H2OError(RuntimeError):
    """H2O refused a request, or a job failed. In a search, that trial fails and the next one goes on."""


@dataclass(frozen=True, eq=False)
class Held:
    """A frame or a model. It is removed from the cluster once nothing refers to this."""

    cluster: "Cluster"
    key: str


class Cluster:
    """Threads may share it. It removes only what it made."""

    def __init__(self, url: str, own: bool) -> None:
        self.url, self.own = url.rstrip("/"), own
        self._open = urllib.request.build_opener(*[urllib.request.ProxyHandler({})] * own).open
        self._made: list[str] = []
        self._dropped: list[str] = []
        self._shared: weakref.WeakValueDictionary[str, Held] = weakref.WeakValueDictionary()
        self._lock = threading.RLock()
        self.last_scored: Held | None = None
        """Kept, since the members of a blend score the same rows one after another."""
        try:
            self.version: str = self.call("GET", "/3/Cloud", seconds=_SECONDS_TO_GREET)["version"]
            able = [each["name"] for each in self.call("GET", "/3/Capabilities/Core")["capabilities"]]
        except (H2OError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self.url} does not answer as an H2O cluster without a login does ({error}). "
                "Check --h2o-url, or drop it to have a server started."
            ) from None
        if "XGBoost" not in able:
            raise InputError(
                f"The H2O at {self.url} has no XGBoost. Use Linux or macOS on x86-64, or tune with --engine xgboost."
            )

    def fetch(
        self, method: str, path: str, body: bytes | None = None, seconds: float | None = None, **fields: Any
    ) -> bytes:
        query = urlencode({name: each if isinstance(each, str) else json.dumps(each) for name, each in fields.items()})
        kind = "application/octet-stream"
        if method == "POST" and body is None:
            body, query, kind = query.encode(), "", "application/x-www-form-urlencoded"
        url = self.url + quote(path) + (query and f"?{query}")
        try:
            with self._open(
                urllib.request.Request(url, body, {"Content-Type": kind}, method=method), None, seconds
            ) as reply:
                return bytes(reply.read())
        except urllib.error.HTTPError as error:
            with error:
                raise H2OError(_complaint(error)) from None
        except (OSError, http.client.HTTPException) as error:
            # Not a trial's fault, so it ends the search and spends no budget.
            way_out = "It may have run out of memory." if self.own else "Check --h2o-url, or drop it."
            reason = getattr(error, "reason", error)
            raise InputError(f"H2O does not answer at {self.url} ({reason}). {way_out}") from None

    def call(self, method: str, path: str, **fields: Any) -> Any:
        return json.loads(self.fetch(method, path, **fields))

    def run(self, path: str, **fields: Any) -> None:
        """Start a job and wait for it."""
        reply = self.call("POST", path, **fields)
        if faults := [each["message"] for each in reply.get("messages") or () if each["message_type"] == "ERRR"]:
            raise H2OError(" ".join(faults))
        job = self._ended(key := reply.get("job", reply)["key"]["name"])
        self._dropped.append(key)
        if job["status"] != "DONE":
            causes = re.findall(r"Caused by: (.*)", job.get("stacktrace") or "")
            raise H2OError(causes[-1] if causes else job["exception"] or f"its job was {job['status'].lower()}")

    def _ended(self, key: str, seconds: float = float("inf")) -> Any:
        began = time.monotonic()
        while (job := self.call("GET", f"/3/Jobs/{key}")["jobs"][0])["status"] in _JOB_BUSY:
            if (waited := time.monotonic() - began) > seconds:
                break
            time.sleep(min(max(waited / 10, _POLLS[0]), _POLLS[1]))
        return job

    def hold(self, key: str | None = None) -> Held:
        """A name for something about to be made."""
        with self._lock:
            self.sweep()
            key = key or f"tunecourt_{uuid.uuid4().hex}"
            held = self._shared[key] = Held(self, key)
            self._made.append(key)
        # A finalizer can run in the middle of anything, so it sends no request itself.
        weakref.finalize(held, self._dropped.append, key)
        return held

    def sweep(self) -> None:
        with self._lock:
            while self._dropped:
                self._remove(key := self._dropped.pop())
                if key in self._made:
                    self._made.remove(key)

    def _remove(self, key: str, seconds: float | None = None) -> None:
        """Without `cascade`, a frame's name would go and its columns would stay."""
        self.fetch("DELETE", f"/3/DKV/{key}", seconds=seconds, cascade=True)

    def _once(self, name: str, make: Callable[[], Held]) -> Held:
        with self._lock:
            if (held := self._shared.get(name)) is None:
                held = self._shared[name] = make()
            return held

    def table(self, text: bytes, types: Mapping[str, str]) -> Held:
        """The frame of a CSV with no header. The same rows are not sent again while their frame is held."""

        def upload() -> Held:
            sent, frame = self._sent("/3/PostFile", text), self.hold()
            layout = {"parse_type": "CSV", "separator": ord(","), "check_header": -1, "chunk_size": _CHUNK_BYTES}
            columns = {"number_columns": len(types), "column_names": [*types], "column_types": [*types.values()]}
            names = {"source_frames": [sent.key], "destination_frame": frame.key}
            self.run("/3/Parse", **names, **layout, **columns, delete_on_done=True, blocking=True)
            return frame

        return self._once(digest(text) + digest(repr(types)), upload)

    def model(self, key: str, binary: bytes) -> Held:
        """A binary model comes back under the key that it was trained with."""

        def upload() -> Held:
            sent, model = self._sent("/3/PostFile.bin", binary), self.hold(key)
            self.fetch("POST", "/99/Models.upload.bin/", dir=sent.key)
            return model

        return self._once(key, upload)

    def _sent(self, path: str, content: bytes) -> Held:
        sent = self.hold()
        self.fetch("POST", path, content, destination_frame=sent.key)
        return sent

    def clear(self) -> None:
        """Stop our jobs, and remove all that we made: the newest first, so that a model goes before its frames."""
        with suppress(InputError, H2OError):  # a cluster that is gone holds nothing
            # A job is known by what it makes: an interruption can come before its own name does.
            listed = self.call("GET", "/3/Jobs", seconds=_SECONDS_TO_CANCEL)["jobs"]
            jobs = [job["key"]["name"] for job in listed if (job["dest"] or {}).get("name") in self._made]
            for job in jobs:
                with suppress(H2OError):
                    self.fetch("POST", f"/3/Jobs/{job}/cancel", seconds=_SECONDS_TO_GREET)
                    self._ended(job, _SECONDS_TO_CANCEL)
            for key in dict.fromkeys([*reversed(self._made), *self._dropped, *jobs]):
                with suppress(H2OError):
                    self._remove(key, _SECONDS_TO_GREET)


def _complaint(error: urllib.error.HTTPError) -> str:
    try:
        return re.sub(r"\s+", " ", json.load(error)["msg"]).strip()
    except (ValueError, KeyError, TypeError):
        return f"HTTP {error.code}"


def columns_of(table: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Of one of H2O's two-dimensional tables."""
    return {column["name"]: values for column, values in zip(table["columns"], table["data"], strict=True)}
