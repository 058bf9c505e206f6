"""Fixes that are safe and local to one resource. They are off until the configuration sets them to "remediate",
because a changed launch template rolls its nodes."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pulumi_policy import EnforcementLevel, Policy, ResourceValidationArgs, ResourceValidationPolicy, Secret

from ..checks.settings import REMEDIATIONS
from ..knowledge.tags import collisions, sanitize_key
from .engine import unwrapped

Properties = dict[str, Any]

_TEMPLATE = "aws:ec2/launchTemplate:LaunchTemplate"
_INSTANCE = "aws:ec2/instance:Instance"
_CONFIGURATION = "aws:ec2/launchConfiguration:LaunchConfiguration"


def remediations() -> list[Policy]:
    fixes = (
        ("Requires IMDSv2, and turns instance tags off on a launch template that does not set them.", _imds_options),
        ("Renames tag keys that instance metadata refuses, where tags are exposed.", _tag_keys),
        ("Encrypts the volumes that a launch template or launch configuration lists.", _disk_encryption),
    )
    return [
        ResourceValidationPolicy(
            name, description, remediate=_remediation(fix), enforcement_level=EnforcementLevel.DISABLED
        )
        for name, (description, fix) in zip(REMEDIATIONS, fixes, strict=True)
    ]


def _remediation(fix: Callable[[str, Properties], None]) -> Callable[[ResourceValidationArgs], Any]:
    def remediate(args: ResourceValidationArgs) -> Properties | None:
        if args.resource_type not in (_TEMPLATE, _INSTANCE, _CONFIGURATION):
            return None
        props: Properties = _copy(args.props)
        fix(args.resource_type, props)
        return props if _comparable(props) != _comparable(_copy(args.props)) else None

    return remediate


def _copy(value: Any) -> Any:
    """Plain containers that keep the engine's marks for unknown and secret values."""
    value = unwrapped(value)
    if isinstance(value, Secret):
        return Secret(_copy(value.value))
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, Sequence) and not isinstance(value, str) else value


def _comparable(value: Any) -> Any:
    value = _open(value)
    if isinstance(value, dict):
        return {key: _comparable(item) for key, item in value.items()}
    return [_comparable(item) for item in value] if isinstance(value, list) else value


def _open(value: Any) -> Any:
    return _open(value.value) if isinstance(value, Secret) else value


def _block(value: Any) -> Properties:
    """The object to edit in place. For an unknown one, a spare that is thrown away."""
    return block if isinstance(block := _open(value), dict) else {}


def _blocks(value: Any) -> list[Properties]:
    return [_block(item) for item in items] if isinstance(items := _open(value), list) else []


def _imds_options(kind: str, props: Properties) -> None:
    """The hop limit is left alone: lowering it takes the node's role away from pods that use it."""
    options = _block(props.setdefault("metadataOptions", {}))
    if _open(options.get("httpTokens")) in (None, "", "optional"):
        options["httpTokens"] = "required"
    if kind == _TEMPLATE and not options.get("instanceMetadataTags"):
        options["instanceMetadataTags"] = "disabled"


def _tag_keys(kind: str, props: Properties) -> None:
    if _open(_block(props.get("metadataOptions")).get("instanceMetadataTags")) != "enabled":
        return
    owners = (
        [props]
        if kind == _INSTANCE
        else [spec for spec in _blocks(props.get("tagSpecifications")) if _open(spec.get("resourceType")) == "instance"]
    )
    for tags in (_block(owner.get(name)) for owner in owners for name in ("tags", "tagsAll")):
        if not collisions(tags):  # otherwise a tag would be lost; imds-tags reports the key
            renamed = {sanitize_key(key): value for key, value in tags.items()}
            tags.clear()
            tags.update(renamed)


def _disk_encryption(kind: str, props: Properties) -> None:
    """An instance is left alone, since the change would replace it and its data."""
    if kind == _TEMPLATE:
        disks = [_block(mapping.get("ebs")) for mapping in _blocks(props.get("blockDeviceMappings"))]
    else:
        disks = [_block(props.get("rootBlockDevice")), *_blocks(props.get("ebsBlockDevices"))]
    for disk in disks if kind != _INSTANCE else ():
        if _open(disk.get("encrypted")) in (None, "", False, "false"):
            disk["encrypted"] = "true" if kind == _TEMPLATE else True
