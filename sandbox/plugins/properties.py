"""Pulumi's property values as plain Python data, with their markers for secrets and unknowns."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from google.protobuf.struct_pb2 import Struct, Value

Properties = dict[str, Any]

UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
_SIGNATURE = "4dabf18193072939515e22adb298388d"
_SECRET = "1b47061264138c4ac30d75fd1eb44270"
_PATH_STEP = re.compile(r'\["((?:[^"\\]|\\.)*)"\]|\[(\d+)\]|([^.\[\]]+)')


def from_struct(struct: Struct) -> Properties:
    return {key: _from_value(value) for key, value in struct.fields.items()}


def _from_value(value: Value) -> Any:
    kind = value.WhichOneof("kind")
    if kind == "struct_value":
        return from_struct(value.struct_value)
    if kind == "list_value":
        return [_from_value(item) for item in value.list_value.values]
    if kind == "number_value" and value.number_value.is_integer():
        return int(value.number_value)
    return None if kind in (None, "null_value") else getattr(value, str(kind))


def to_struct(properties: Mapping[str, Any]) -> Struct:
    struct = Struct()
    struct.update(properties)
    return struct


def secret(value: Any) -> Any:
    return value if is_secret(value) else {_SIGNATURE: _SECRET, "value": reveal(value)}


def is_secret(value: Any) -> bool:
    return isinstance(value, dict) and value.get(_SIGNATURE) == _SECRET


def reveal(value: Any) -> Any:
    """A copy without the secret markers."""
    if is_secret(value):
        return reveal(value["value"])
    if isinstance(value, dict):
        return {key: reveal(item) for key, item in value.items()}
    return [reveal(item) for item in value] if isinstance(value, list) else value


def has_secret(value: Any) -> bool:
    return is_secret(value) or any(map(has_secret, _children(value)))


def has_unknown(value: Any) -> bool:
    return value == UNKNOWN or any(map(has_unknown, _children(value)))


def _children(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def keep_secrets(value: Any, source: Any) -> Any:
    """Marks as secret the parts of `value` that are secret in `source`. A list may be reordered, so it goes whole."""
    if isinstance(value, dict) and isinstance(source, dict) and not is_secret(source) and not is_secret(value):
        return {key: keep_secrets(item, source.get(key)) for key, item in value.items()}
    return secret(value) if has_secret(source) else value


def ignore_changes(new: Properties, old: Properties, paths: Iterable[str]) -> Properties:
    """Gives each path, such as `scalingConfig.desiredSize` or `rules[*].tags["a.b"]`, its old value."""
    for path in paths:
        steps = [
            int(index) if index else name or quoted.replace('\\"', '"')
            for quoted, index, name in _PATH_STEP.findall(path)
        ]
        new = _restore(new, old, steps)
    return new


def _restore(new: Any, old: Any, steps: list[str | int]) -> Any:
    if not steps:
        return old
    step, rest = steps[0], steps[1:]
    if isinstance(new, dict) and isinstance(old, dict):
        keys = {*new, *old} if step == "*" else {step}
        restored = new | {key: _restore(new.get(key), old.get(key), rest) for key in keys}
        return {key: value for key, value in restored.items() if value is not None}
    if isinstance(new, list) and isinstance(old, list):
        return [
            _restore(item, old[index], rest) if step in ("*", index) and index < len(old) else item
            for index, item in enumerate(new)
        ]
    return new
