"""A Pulumi provider's configuration as Terraform's, held to the emulator."""

import json
from collections.abc import Mapping
from typing import Any

from sandbox.errors import SandboxError
from sandbox.plugins.aws.schema import Shape
from sandbox.plugins.aws.translate import to_terraform
from sandbox.plugins.properties import Properties

_ENGINE_KEYS = ("version", "pluginDownloadURL")

# These could send a request to somewhere other than the emulator.
_REFUSED = ("endpoints", "httpProxy", "httpsProxy", "ec2MetadataServiceEndpoint")

# Stated, so that default and explicit providers with the same settings share a process.
_DEFAULTS = {"skipCredentialsValidation": False, "skipRegionValidation": True}

_FORCED = {
    "skipMetadataApiCheck": True,
    "s3UsePathStyle": True,
    "maxRetries": 5,  # the usual 25 turn an emulator's error into a hang
    "useFipsEndpoint": False,  # the SDK refuses these two beside a custom endpoint
    "useDualstackEndpoint": False,
}


def terraform_config(settings: Properties, env: Mapping[str, str], shape: Shape) -> dict[str, Any]:
    """`env` is that of the Pulumi command. A provider process outlives it, so what matters there becomes config."""
    given = {key: _parsed(key, value, shape) for key, value in settings.items() if key not in _ENGINE_KEYS}
    for key in _REFUSED:
        if given.get(key):
            raise SandboxError(f"The AWS provider sets {key}, but the sandbox talks only to its emulator. Unset it.")
    inherited: Properties = {
        "region": env.get("AWS_REGION") or env.get("AWS_DEFAULT_REGION"),
        "sharedConfigFiles": [env["AWS_CONFIG_FILE"]],
        "sharedCredentialsFiles": [env["AWS_SHARED_CREDENTIALS_FILE"]],
    }
    if not (given.get("accessKey") or given.get("profile")):
        inherited |= {
            "accessKey": env.get("AWS_ACCESS_KEY_ID"),
            "secretKey": env.get("AWS_SECRET_ACCESS_KEY"),
            "token": env.get("AWS_SESSION_TOKEN"),
        }
    return dict(to_terraform(_DEFAULTS | inherited | given | _FORCED, shape))


def _parsed(key: str, value: Any, shape: Shape) -> Any:
    """Pulumi passes every setting that is not text as JSON."""
    field = shape.field_for(key)
    if field is None or shape.fields[field].kind == "string" or not isinstance(value, str):
        return value
    try:
        return _without_underscores(json.loads(value))
    except ValueError:
        raise SandboxError(f"The AWS provider's {key} must be JSON, not {value!r}.") from None


def _without_underscores(block: Any) -> Any:
    """Here alone, the Python SDK passes a dict on with the keys that the user wrote, such as role_arn."""
    if isinstance(block, list):
        return [_without_underscores(item) for item in block]
    return {key.replace("_", ""): value for key, value in block.items()} if isinstance(block, dict) else block
