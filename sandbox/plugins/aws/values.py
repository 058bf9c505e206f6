"""Terraform values: their wire format, their equality, and the proposal from which a plan starts."""

from collections.abc import Sequence
from typing import Any

import msgpack

from sandbox.plugins.aws.schema import Shape

NOT_KNOWN = msgpack.ExtType(0, b"\0")


def encode(value: Any) -> dict[str, bytes]:
    return {"msgpack": msgpack.packb(value)}


def decode(message: Any) -> Any:
    return msgpack.unpackb(message.msgpack, ext_hook=lambda *_: NOT_KNOWN) if message.msgpack else None


def propose(prior: Any, config: Any, shape: Shape) -> Any:
    """The configuration, with the prior value wherever it leaves a computed field unset."""
    if config is None:
        return prior if shape.computed else None
    if config is NOT_KNOWN or prior is None:
        return config
    if shape.kind == "object":
        return {name: propose(prior[name], config[name], inner) for name, inner in shape.fields.items()}
    if shape.block and shape.kind == "list":
        priors = [*prior, *[None] * len(config)]
        return [propose(old, new, shape.element) for old, new in zip(priors, config, strict=False)]
    if shape.block and shape.kind == "set":
        element = shape.element
        return [next((old for old in prior if same(propose(old, new, element), old, element)), new) for new in config]
    return config


def same(left: Any, right: Any, shape: Shape) -> bool:
    return bool(left == right or _ordered(left, shape) == _ordered(right, shape))


def same_at(left: Any, right: Any, shape: Shape, steps: Sequence[str | int]) -> bool:
    """Compares two values at a path. A set has no positions, so it is compared whole."""
    for step in steps:
        if shape.kind == "set" or any(value is None or value is NOT_KNOWN for value in (left, right)):
            break
        left, right = _child(left, step), _child(right, step)
        shape = shape.fields[str(step)] if shape.kind == "object" else shape.element
    return same(left, right, shape)


def _child(value: Any, step: str | int) -> Any:
    if isinstance(value, dict):
        return value.get(step)
    return value[step] if isinstance(step, int) and step < len(value) else None


def _ordered(value: Any, shape: Shape) -> Any:
    if value is None or value is NOT_KNOWN:
        return value
    if shape.kind == "object":
        return {name: _ordered(value[name], inner) for name, inner in shape.fields.items()}
    if shape.kind == "map":
        return {key: _ordered(value[key], shape.element) for key in sorted(value)}
    if shape.is_sequence:
        items = [_ordered(item, shape.element) for item in value]
        return sorted(items, key=repr) if shape.kind == "set" else items
    return value
