"""Which tags each service refuses."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sandbox.emulator.call import Call, Json
from sandbox.emulator.errors import AwsError

MAX_TAGS = 50
_ERROR_CODES = {
    "autoscaling": "ValidationError",
    "ec2": "InvalidParameterValue",
    "eks": "InvalidParameterException",
    "events": "ValidationException",
    "iam": "ValidationError",
    "kms": "TagException",
    "logs": "InvalidParameterException",
    "sqs": "InvalidParameterValue",
}
_IAM_CHARACTERS = re.compile(r"[\w .:/=+\-@]*")
_METADATA_KEY = re.compile(r"[0-9a-zA-Z\-_+=,.@:]+")


def as_dict(tags: Iterable[Json]) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in tags}


def specified_tags(request: Json, resource_type: str) -> dict[str, str]:
    """What an EC2 request's, or a launch template's, tag specifications give one type of resource."""
    specifications = [
        spec for spec in request.get("TagSpecifications", []) if spec.get("ResourceType") == resource_type
    ]
    return as_dict(tag for spec in specifications for tag in spec.get("Tags", []))


def check_request_tags(call: Call) -> None:
    code = _ERROR_CODES.get(call.service)
    if code is None or call.operation == "DeleteTags":
        return
    params = call.params
    specifications = params.get("TagSpecifications", []) + params.get("LaunchTemplateData", {}).get(
        "TagSpecifications", []
    )
    for holder in [params, *specifications]:
        tags = holder.get("Tags") or holder.get("tags") or {}
        if isinstance(tags, list):
            if not all(isinstance(tag, dict) for tag in tags):
                continue  # UntagLogGroup lists bare keys under the same name
            tags = {tag.get("Key", tag.get("TagKey", "")): tag.get("Value", tag.get("TagValue", "")) for tag in tags}
        if len(tags) > MAX_TAGS:
            raise AwsError("TagLimitExceeded" if call.service == "ec2" else code, f"More than {MAX_TAGS} tags.")
        for key, value in tags.items():
            if problem := _problem(call.service, key, value):
                raise AwsError(code, f"The tag {key!r} is not valid: {problem}.")


def _problem(service: str, key: str, value: str) -> str | None:
    if not 1 <= len(key) <= 128 or len(value) > 256:
        return "a key has 1 to 128 characters, and a value at most 256"
    if key.lower().startswith("aws:") or (service == "eks" and value.lower().startswith("aws:")):
        return "the prefix 'aws:' is reserved"
    if service in ("iam", "logs") and not _IAM_CHARACTERS.fullmatch(key + value):
        return "only letters, digits, spaces and _.:/=+-@ are allowed"
    return None


def check_metadata_tag_keys(keys: Iterable[str]) -> None:
    """The stricter rule for an instance whose tags are served by the metadata service."""
    for key in keys:
        if not _METADATA_KEY.fullmatch(key) or key in (".", "..", "_index"):
            raise AwsError(
                "InvalidParameterValue",
                f"'{key}' is not a valid tag key. Tag keys must match pattern ([0-9a-zA-Z\\-_+=,.@:]{{1,255}}), "
                "and must not be a reserved name ('.', '..', '_index')",
            )
