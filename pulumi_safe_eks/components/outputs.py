"""Looking inside Outputs, which transforms and guards must do. No other component touches the SDK's internals."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import pulumi
from pulumi import Output
from pulumi.output import UNKNOWN, Unknown

Value = TypeVar("Value")

__all__ = ["UNKNOWN", "engine_record", "open_up", "peek", "rewrite"]


async def peek(value: Any, *path: str | int) -> Any:
    """The value at a path: None where it is absent, UNKNOWN where a preview cannot tell.

    `apply` would not run at all when any other part of the value is unknown.
    """
    while isinstance(value, Output):
        inner = await value.future(with_unknowns=True)
        # An unknown id arrives as an empty string. A structure may be known in part.
        value = UNKNOWN if isinstance(inner, str | None) and not await value.is_known() else inner
    if isinstance(value, Unknown):
        return UNKNOWN
    if value is None:
        return None
    if not path:
        return [await peek(item) for item in value] if isinstance(value, list) else value
    step, *rest = path
    if isinstance(step, int):
        return await peek(value[step] if step < len(value) else None, *rest)
    return await peek(value.get(step) if type(value) is dict else getattr(value, step, None), *rest)


async def engine_record(urn: str) -> dict[str, Any] | None:
    """The `id` and `state` of a resource that this run has registered, with properties that its class hides."""
    try:
        record: dict[str, Any] = await pulumi.runtime.invoke_async("pulumi:pulumi:getResource", {"urn": urn})
    except Exception as error:  # the engine can report absence only as an error
        if "unknown resource" in str(error):
            return None
        raise
    return record


async def open_up(value: Any) -> Any:
    """The same value with Outputs at its leaves only, their dependencies and secrecy kept.

    The engine hands a transform each property as one Output. Handed back like that, a property with one unknown id
    in it would become unknown as a whole, and neither the preview nor a policy could see the rest.
    """
    if isinstance(value, dict):
        return {key: await open_up(item) for key, item in value.items()}
    if isinstance(value, list):
        return [await open_up(item) for item in value]
    if not isinstance(value, Output):
        return value
    inner = await value.future(with_unknowns=True)
    if not inner or not isinstance(inner, dict | list):
        return value
    resources, secret = await value.resources(), await value.is_secret()

    def spread(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: spread(item) for key, item in part.items()}
        if isinstance(part, list):
            return [spread(item) for item in part]
        if isinstance(part, Output):
            return Output.secret(part) if secret else part
        return Output(set(resources), _ready(part), _ready(not isinstance(part, Unknown)), _ready(secret))

    return spread(await open_up(inner))


async def _ready(value: Value) -> Value:
    return value


async def rewrite(
    args: pulumi.ResourceTransformArgs, edit: Callable[[dict[str, Any]], Awaitable[None] | None]
) -> pulumi.ResourceTransformResult:
    """A transform's result, with `edit` applied to the resource's properties."""
    props = await open_up(dict(args.props))
    if (pending := edit(props)) is not None:
        await pending
    return pulumi.ResourceTransformResult(props, args.opts)
