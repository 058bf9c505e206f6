"""Processes of the Terraform AWS provider, and calls to them in Terraform's plugin protocol (version 5)."""

import functools
import json
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

from sandbox.errors import SandboxError
from sandbox.plugins.aws.values import encode
from sandbox.plugins.base import GRPC_OPTIONS
from sandbox.processes import Service

_SERVICE = "tfplugin5.Provider"
_ERROR = 1
_KEPT_PROCESSES = 3  # each takes about 700 MB

_ENVIRONMENT = {
    "PLUGIN_PROTOCOL_VERSIONS": "5",
    "TF_PLUGIN_MAGIC_COOKIE": "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",  # a public constant
    "TF_LOG_SDK": "off",
    "TF_LOG_PROVIDER": "off",
    "TF_LOG_PROVIDER_AWS": "off",
    "AWS_EC2_METADATA_DISABLED": "true",
    # The provider's switch for replaying recorded tests. Outside its test suite nothing is replayed: its waiters
    # still poll until they see the state they want, but without sleeping first.
    "VCR_MODE": "REPLAY_ONLY",
    "VCR_PATH": "unused",
}


def attribute_steps(path: Any) -> list[str | int]:
    return [getattr(step, step.WhichOneof("selector")) for step in path.steps]


def errors_in(response: Any) -> list[str]:
    errors = []
    for diagnostic in response.diagnostics:
        if diagnostic.severity == _ERROR:
            where = ".".join(map(str, attribute_steps(diagnostic.attribute)))
            errors.append(": ".join(part for part in (where, diagnostic.summary, diagnostic.detail) if part))
    return errors


class Terraform:
    """One provider process. It describes its own protocol, so no generated code is needed."""

    def __init__(self, executable: Path, folder: Path, endpoint: str) -> None:
        env = {**_ENVIRONMENT, "AWS_ENDPOINT_URL": endpoint, "HOME": str(folder), "PLUGIN_UNIX_SOCKET_DIR": str(folder)}
        self._process = Service("The Terraform AWS provider", [executable], env=env, log=folder / "terraform.log")
        address = self._process.first_line().split("|")[3]
        self._channel = grpc.insecure_channel(f"unix:{address}", GRPC_OPTIONS)
        descriptors: Any = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(self._channel))
        self._methods = descriptors.FindServiceByName(_SERVICE).methods_by_name
        self._stub = functools.cache(self._create_stub)

    def call(self, method: str, *, check: bool = True, **fields: Any) -> Any:
        request, stub = self._stub(method)
        try:
            response = stub(request(**fields))
        except grpc.RpcError as error:
            raise SandboxError(f"The Terraform AWS provider failed in {method}: {error.details()}") from error
        if check and (errors := errors_in(response)):
            raise SandboxError("; ".join(errors))
        return response

    @property
    def running(self) -> bool:
        return self._process.running

    def stop(self) -> None:
        self._channel.close()
        self._process.stop()

    def _create_stub(self, method: str) -> tuple[Any, Any]:
        request: Any = message_factory.GetMessageClass(self._methods[method].input_type)
        response = message_factory.GetMessageClass(self._methods[method].output_type)
        path = f"/{_SERVICE}/{method}"
        return request, self._channel.unary_unary(path, request.SerializeToString, response.FromString)


class TerraformPool:
    """Keeps a configured process warm for each distinct provider configuration, from one run to the next."""

    def __init__(self, executable: Path, folder: Path, endpoint: str) -> None:
        self._start = functools.partial(Terraform, executable, folder, endpoint)
        self._lock = threading.Lock()
        self._configured: dict[str, Terraform] = {}  # least recently used first
        self._users: dict[Terraform, int] = {}
        self._spare: Terraform | None = None
        self._schema: Future[Any] = ThreadPoolExecutor(1).submit(self._warm_up)

    @property
    def schema(self) -> Any:
        return self._schema.result()

    def acquire(self, config: Mapping[str, Any]) -> Terraform:
        self._schema.result()
        key = json.dumps(config, sort_keys=True)
        with self._lock:
            terraform = self._configured.pop(key, None)
            if terraform is None or not terraform.running:
                self._stop_idle()
                terraform = self._configure(config)
            self._configured[key] = terraform
            self._users[terraform] = self._users.get(terraform, 0) + 1
            return terraform

    def release(self, terraform: Terraform) -> None:
        with self._lock:
            self._users[terraform] -= 1

    def _warm_up(self) -> Any:
        self._spare = self._start()
        return self._spare.call("GetSchema")

    def _configure(self, config: Mapping[str, Any]) -> Terraform:
        terraform, self._spare = self._spare, None
        if terraform is None:
            terraform = self._start()
            terraform.call("GetSchema")  # sets up its routing to resource types
        try:
            terraform.call("Configure", terraform_version="1.11.4", config=encode(config))
        except SandboxError:
            terraform.stop()
            raise
        return terraform

    def _stop_idle(self) -> None:
        for key, terraform in list(self._configured.items()):
            if len(self._configured) >= _KEPT_PROCESSES and not self._users[terraform]:
                del self._configured[key], self._users[terraform]
                terraform.stop()
