"""HTTP on loopback, with persistent connections."""

from __future__ import annotations

import socketserver
import sys
from collections.abc import Callable, Mapping
from http.server import BaseHTTPRequestHandler
from typing import Any, NamedTuple


class HttpRequest(NamedTuple):
    method: str
    target: str
    headers: Mapping[str, str]  # with names in lower case
    body: bytes


class HttpResponse(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 512
    respond: Callable[[HttpRequest], HttpResponse]

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.server_port = self.server_address[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Providers are killed with their connections open, which is no fault.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = 1 << 20  # so that headers and body leave together
    server: Server

    def _serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        response = self.server.respond(HttpRequest(self.command, self.path, headers, body))
        self.send_response(response.status)
        for name, value in response.headers.items():
            if name.lower() not in ("content-length", "date", "server", "status"):
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PUT = do_DELETE = _serve

    def log_message(self, format: str, *args: Any) -> None:
        """Stays quiet: the call log is a test hook."""
