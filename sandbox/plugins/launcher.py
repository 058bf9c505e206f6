"""What the engine starts as a plugin: it asks the host for a provider, prints its port, and holds it open.

It runs several times for every Pulumi command, so it imports next to nothing.
"""

import os
import socket
import sys


def main(host: str, plugin: str, version: str, *arguments: str) -> None:
    engine = next(argument for argument in arguments if argument.startswith("127.0.0.1:"))
    variables = [f"{name}={value}" for name, value in os.environ.items() if name.startswith(("AWS_", "KUBECONFIG"))]
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(host)
        connection.sendall("\0".join([plugin, version, engine, *variables]).encode().hex().encode() + b"\n")
        for line in connection.makefile():
            print(line, end="", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
