"""`python -m sandbox.emulator`: serves on a free loopback port, and prints the port."""

from __future__ import annotations

import argparse
import base64
import contextlib
import ipaddress
from urllib.parse import urlsplit

from sandbox.emulator.server import Server
from sandbox.emulator.startup import prepare_moto

# Port 1 is privileged and unassigned in practice, so a client that dials it is refused at once.
NO_KUBERNETES = "https://127.0.0.1:1"


def loopback_url(url: str) -> str:
    host = urlsplit(url).hostname or ""
    with contextlib.suppress(ValueError):
        if host == "localhost" or ipaddress.ip_address(host).is_loopback:
            return url
    raise argparse.ArgumentTypeError(f"{url!r} is not a loopback URL; use one such as https://127.0.0.1:6443")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sandbox.emulator", description=__doc__)
    parser.add_argument(
        "--kubernetes-endpoint", type=loopback_url, default=NO_KUBERNETES, help="the endpoint that clusters report"
    )
    parser.add_argument(
        "--kubernetes-ca",
        default=base64.b64encode(b"no certificate").decode(),
        help="the certificate authority that clusters report, in base64",
    )
    arguments = parser.parse_args()

    # Announce the port first: early requests wait in the listen queue while the caller starts its other parts.
    server = Server()
    print(server.server_port, flush=True)

    prepare_moto()
    from sandbox.emulator.gateway import Gateway

    server.respond = Gateway(arguments.kubernetes_endpoint, arguments.kubernetes_ca).respond
    with contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
