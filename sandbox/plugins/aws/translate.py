"""Between Pulumi's properties and Terraform's values. Pulumi's names and shapes are read off its Python SDK."""

import functools
import json
import re
import typing
from collections import abc
from dataclasses import dataclass
from typing import Any

from pulumi import _types

from sandbox.errors import SandboxError
from sandbox.plugins.aws.conventions import TERRAFORM_TYPES
from sandbox.plugins.aws.schema import Shape, shape_of_block
from sandbox.plugins.aws.values import NOT_KNOWN
from sandbox.plugins.properties import UNKNOWN, Properties, secret
from sandbox.plugins.sdk import SDK_LOCK, load_aws_module

_TOKEN = re.compile(r"aws:(\w+)/\w+:(\w+)")


@dataclass(frozen=True)
class Kind:
    """A type of resource or a function, as both sides know it."""

    terraform_type: str
    shape: Shape
    sdk_class: type

    @property
    def pulumi_names(self) -> dict[str, str]:
        return {field: name for field, (name, _) in _sdk_properties(self.shape, self.sdk_class).items()}

    def to_pulumi(self, state: Any) -> Properties:
        return dict(_to_pulumi(state, self.shape, self.sdk_class))


def find_kind(token: str, schemas: Any) -> Kind:
    match = _TOKEN.fullmatch(token)
    if match is None:
        raise SandboxError(f"{token} is not the token of an AWS resource or function.")
    module, name = match.groups()
    by_letters = {terraform_type.replace("_", ""): terraform_type for terraform_type in schemas}
    letters = name.removeprefix("get").lower()
    found = TERRAFORM_TYPES.get(token) or by_letters.get(f"aws{module}{letters}") or by_letters.get(f"aws{letters}")
    if found is None:
        raise SandboxError(
            f"The sandbox knows no Terraform type for {token}. If its Terraform AWS provider has one, "
            "add it to TERRAFORM_TYPES in sandbox/plugins/aws/conventions.py."
        )
    class_name = f"G{name[1:]}Result" if name.startswith("get") else name
    return Kind(found, shape_of_block(schemas[found].block), getattr(load_aws_module(module), class_name))


def to_terraform(value: Any, shape: Shape, path: str = "") -> Any:
    if value == UNKNOWN:
        return NOT_KNOWN
    if value is None:
        return [] if shape.block and shape.is_sequence else None
    if shape.kind in ("object", "map") and not isinstance(value, dict):
        raise SandboxError(f"{path}: expected an object, not a {type(value).__name__}.")
    if shape.kind == "object":
        return _object_to_terraform(value, shape, path)
    if shape.kind == "map":
        return {key: to_terraform(item, shape.element, path) for key, item in value.items() if item is not None}
    if shape.is_sequence:  # Pulumi shows a list of at most one as its only element
        return [to_terraform(item, shape.element, path) for item in (value if isinstance(value, list) else [value])]
    return _scalar_to_terraform(value, shape.kind, path)


def _object_to_terraform(value: Properties, shape: Shape, path: str) -> dict[str, Any]:
    converted = {name: to_terraform(None, inner) for name, inner in shape.fields.items()}
    for key, item in value.items():
        if key.startswith("__") or item is None:
            continue
        inner_path = f"{path}.{key}" if path else key
        if (name := shape.field_for(key)) is None:
            raise SandboxError(
                f"{inner_path}: the sandbox's Terraform AWS provider has no such field. "
                "It is misspelt, or newer than that provider."
            )
        converted[name] = to_terraform(item, shape.fields[name], inner_path)
    return converted


def _scalar_to_terraform(value: Any, kind: str, path: str) -> Any:
    if kind == "string" and not isinstance(value, str):
        text = json.dumps(value, separators=(",", ":"))  # a policy may be given as an object
        return NOT_KNOWN if UNKNOWN in text else text
    if kind in ("number", "bool") and isinstance(value, str):
        try:
            return json.loads(value)
        except ValueError:
            raise SandboxError(f"{path}: expected a {kind}, not text.") from None
    return value


def _to_pulumi(value: Any, shape: Shape, sdk_type: Any) -> Any:
    if value is None:
        return None
    if value is NOT_KNOWN:
        return UNKNOWN
    if shape.kind == "object":
        converted = {}
        for field, (name, inner_type) in _sdk_properties(shape, sdk_type).items():
            if value[field] is not None:
                item = _to_pulumi(value[field], shape.fields[field], inner_type)
                converted[name] = secret(item) if shape.fields[field].sensitive else item
        return converted
    arguments = typing.get_args(sdk_type)
    element_type = _types.unwrap_type(arguments[-1]) if arguments else None
    if shape.kind == "map":
        return {key: _to_pulumi(item, shape.element, element_type) for key, item in value.items()}
    if shape.kind == "number" and isinstance(value, str):
        return float(value)  # Terraform sends as text a decimal that no float holds exactly
    if not shape.is_sequence:
        return value
    if typing.get_origin(sdk_type) in (abc.Sequence, list):
        return [_to_pulumi(item, shape.element, element_type) for item in value]
    return _to_pulumi(value[0], shape.element, sdk_type) if value else None


@functools.cache
def _sdk_properties(shape: Shape, sdk_class: Any) -> dict[str, tuple[str, Any]]:
    """For each field that the SDK has too, its name and type there."""
    with SDK_LOCK:
        properties = _types._types_from_py_properties(sdk_class) if isinstance(sdk_class, type) else {}
    found: dict[str, tuple[str, Any]] = {}
    for name, sdk_type in properties.items():
        field = shape.field_for(name)
        if field and (field not in found or field.replace("_", "") == name.lower()):
            found[field] = (name, sdk_type)
    return found
