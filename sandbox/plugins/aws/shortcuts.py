"""The one operation that the bridge does itself, because the provider would sleep through it."""

import functools
from typing import Any

from sandbox.errors import SandboxError


def delete_cluster(name: str, region: str) -> None:
    """The provider waits a random time of up to a minute, then makes this same call. No setting shortens that."""
    client = _eks_client(region)
    try:
        client.delete_cluster(name=name)
    except client.exceptions.ResourceNotFoundException:
        pass
    except client.exceptions.ClientError as error:
        raise SandboxError(f"deleting EKS Cluster ({name}): {error}") from error


@functools.cache
def _eks_client(region: str) -> Any:
    import botocore.session  # most runs delete no cluster

    # The host's environment holds the emulator's address and the dummy credentials.
    return botocore.session.Session().create_client("eks", region_name=region)
