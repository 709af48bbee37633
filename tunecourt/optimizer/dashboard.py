"""optuna-dashboard on loopback, for reading only: its buttons could delete a study, or end a trial."""

from collections.abc import Callable, Iterable
from socketserver import ThreadingMixIn
from typing import Any
from urllib.parse import urlsplit
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer, make_server

import optuna_dashboard
from optuna.storages import BaseStorage

from tunecourt.core.errors import InputError

_LOOPBACK = ("127.0.0.1", "localhost")


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads = True


class _Silent(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


def server(storage: BaseStorage, port: int) -> WSGIServer:
    """Bound, and ready to serve. Port 0 takes any free one."""
    dashboard = optuna_dashboard.wsgi(storage)

    def guarded(request: dict[str, Any], respond: Callable[..., Any]) -> Iterable[bytes]:
        # A web page can reach loopback under its own name, by rebinding that name.
        is_local = urlsplit(f"//{request.get('HTTP_HOST', '')}").hostname in _LOOPBACK
        if is_local and request["REQUEST_METHOD"] in ("GET", "HEAD"):
            return dashboard(request, respond)
        respond("403 Forbidden", [("Content-Type", "application/json")])
        return [b'{"reason": "This dashboard only reads, and only on localhost."}']

    try:
        return make_server(_LOOPBACK[0], port, guarded, _Server, _Silent)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on port {port}: {error}. Choose another --port.") from None
