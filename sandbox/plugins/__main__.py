"""The plugin host: serves one provider for each launcher, for as long as that launcher stays connected."""

import argparse
import gc
import os
import socketserver
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
from pulumi.runtime.proto import provider_pb2_grpc

from sandbox.plugins.aws.provider import AwsProvider
from sandbox.plugins.aws.terraform import TerraformPool
from sandbox.plugins.base import GRPC_OPTIONS, Launch, Plugin
from sandbox.plugins.eks.provider import EksProvider
from sandbox.plugins.kubernetes.provider import KubernetesProvider
from sandbox.plugins.sdk import load_aws_module

_THREADS = 256  # the engine starts every resource that is ready at once, and each call holds a thread


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m sandbox.plugins")
    parser.add_argument("socket", type=Path)
    parser.add_argument("terraform_provider", type=Path)
    parser.add_argument("--kubernetes-endpoint")
    options = parser.parse_args()
    pool = TerraformPool(options.terraform_provider, options.socket.parent, os.environ["AWS_ENDPOINT_URL"])

    def create_plugin(name: str, launch: Launch) -> Plugin:
        if name == "aws":
            return AwsProvider(launch, pool)
        if name == "eks":
            return EksProvider(launch)
        return KubernetesProvider(launch, options.kubernetes_endpoint)

    class Connection(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            name, version, engine, *variables = bytes.fromhex(self.rfile.readline().decode()).decode().split("\0")
            env = dict(variable.split("=", 1) for variable in variables)
            plugin = create_plugin(name, Launch(version, engine, env))
            with ThreadPoolExecutor(_THREADS) as threads:
                server = grpc.server(threads, options=GRPC_OPTIONS)
                provider_pb2_grpc.add_ResourceProviderServicer_to_server(plugin, server)
                port = server.add_insecure_port("127.0.0.1:0")
                server.start()
                try:
                    self.wfile.write(f"{port}\n".encode())
                    self.rfile.read()
                finally:
                    server.stop(None)
                    plugin.close()

    with socketserver.ThreadingUnixStreamServer(str(options.socket), Connection, bind_and_activate=False) as host:
        host.request_queue_size = 64
        host.server_bind()
        host.server_activate()
        print("ready", flush=True)
        for module in ("ec2", "eks", "iam"):
            load_aws_module(module)
        gc.freeze()  # the SDK is most of the heap, and never becomes garbage
        host.serve_forever()


if __name__ == "__main__":
    main()
