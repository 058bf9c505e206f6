"""What all the sandbox's plugins share of Pulumi's provider protocol."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc
from google.protobuf.empty_pb2 import Empty
from pulumi.runtime.proto import plugin_pb2, provider_pb2, provider_pb2_grpc, status_pb2

from sandbox.errors import SandboxError

GRPC_OPTIONS = [("grpc.max_receive_message_length", 1 << 29)]

Context = grpc.ServicerContext
_Plugin = TypeVar("_Plugin")
_Request = TypeVar("_Request")
_Response = TypeVar("_Response")


@dataclass(frozen=True)
class Launch:
    """How the engine started a plugin."""

    version: str
    engine_address: str
    env: Mapping[str, str]


class PartialFailure(SandboxError):
    """An operation failed, but left a resource that the engine must record."""

    def __init__(self, state: provider_pb2.ErrorResourceInitFailed) -> None:
        super().__init__("; ".join(state.reasons))
        self.state = state


def reports_errors(
    method: Callable[[_Plugin, _Request, Context], _Response],
) -> Callable[[_Plugin, _Request, Context], _Response]:
    """Turns a SandboxError into the error that the user reads."""

    @functools.wraps(method)
    def wrapper(self: _Plugin, request: _Request, context: Context) -> _Response:
        try:
            return method(self, request, context)
        except SandboxError as error:
            if isinstance(error, PartialFailure):
                status: Any = status_pb2.Status(code=grpc.StatusCode.UNKNOWN.value[0], message=str(error))
                status.details.add().Pack(error.state)
                context.set_trailing_metadata((("grpc-status-details-bin", status.SerializeToString()),))
            context.abort(grpc.StatusCode.UNKNOWN, str(error))

    return wrapper


def type_of(urn: str) -> str:
    return urn.split("::")[2].rpartition("$")[2]


def name_of(urn: str) -> str:
    return urn.split("::", 3)[3]


def diff_response(changed: set[str], replacing: set[str], *, delete_first: bool) -> provider_pb2.DiffResponse:
    return provider_pb2.DiffResponse(
        changes=provider_pb2.DiffResponse.DIFF_SOME if changed else provider_pb2.DiffResponse.DIFF_NONE,
        diffs=sorted(changed),
        replaces=sorted(replacing),
        deleteBeforeReplace=bool(replacing) and delete_first,
    )


class Plugin(provider_pb2_grpc.ResourceProviderServicer):
    """One instance of a provider, for one run of the engine."""

    def __init__(self, launch: Launch) -> None:
        self.launch = launch

    def close(self) -> None:
        """Called when the engine is done with this instance."""

    def GetPluginInfo(self, request: Empty, context: Context) -> plugin_pb2.PluginInfo:
        return plugin_pb2.PluginInfo(version=self.launch.version)

    def CheckConfig(self, request: provider_pb2.CheckRequest, context: Context) -> provider_pb2.CheckResponse:
        return provider_pb2.CheckResponse(inputs=request.news)

    def DiffConfig(self, request: provider_pb2.DiffRequest, context: Context) -> provider_pb2.DiffResponse:
        return provider_pb2.DiffResponse()  # the engine compares the inputs, and updates in place

    def Cancel(self, request: Empty, context: Context) -> Empty:
        return Empty()
