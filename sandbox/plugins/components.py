"""Runs component resources that are written with Pulumi's Python SDK inside the long-lived host."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from pulumi.provider import Provider
from pulumi.provider.server import ProviderServicer
from pulumi.runtime.proto import provider_pb2 as pb

from sandbox.errors import SandboxError
from sandbox.plugins.base import Context, Launch, Plugin, reports_errors

_Response = TypeVar("_Response")
_THREADS = 64  # the SDK holds one for each child that is being created


class ComponentPlugin(Plugin):
    def __init__(self, launch: Launch, components: Provider) -> None:
        super().__init__(launch)
        self._sdk = ProviderServicer(components, [], launch.engine_address)

    @reports_errors
    def Construct(self, request: pb.ConstructRequest, context: Context) -> pb.ConstructResponse:
        """Answers only when every child has been made, as the real plugins do."""
        return _in_isolation(lambda: self._sdk._construct(request, context))

    @reports_errors
    def Call(self, request: pb.CallRequest, context: Context) -> pb.CallResponse:
        response: pb.CallResponse = _in_isolation(lambda: self._sdk._call(request, context))
        return response


def _in_isolation(work: Callable[[], Awaitable[_Response]]) -> _Response:
    """The SDK keeps a run's settings in context variables, so each request gets a context and a loop of its own."""

    async def run() -> _Response:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        return await work()

    try:
        return contextvars.Context().run(asyncio.run, run())
    except SandboxError:
        raise
    except Exception as error:
        raise SandboxError(f"{type(error).__name__}: {error}") from error
