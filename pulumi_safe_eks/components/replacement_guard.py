"""Stops a change that would replace a running control plane, before the engine sees it.

The cluster has a fixed name, so Pulumi would delete it first and make the new one afterwards.
"""

from typing import Any

import pulumi
import pulumi_aws as aws

from ..args.common import Text
from ..inputs.problems import Problems
from ..knowledge.versions import parse_version
from .outputs import UNKNOWN, peek

# The provider's lookup of a cluster leaves out its key, so the cluster carries it as a tag.
KEY_TAG = "safe-eks:key-arn"


async def check_in_place(
    problems: Problems, props: dict[str, Any], vpc_id: Text, live: aws.eks.GetClusterResult, fix: str, strict: bool
) -> None:
    """`props` are those of the aws.eks.Cluster. With `strict`, a value that the preview does not know is a problem."""
    network = await peek(live, "kubernetes_network_configs", 0)
    live_key = (live.tags or {}).get(KEY_TAG)
    # Each setting: what the program says, what the cluster has, and whether leaving it out keeps that.
    settings = {
        "the cluster's role": (await peek(props, "roleArn"), live.role_arn, False),
        "vpc_id": (await peek(vpc_id), await peek(live, "vpc_config", "vpc_id"), False),
        "ip_family": (await peek(props, "kubernetesNetworkConfig", "ipFamily"), await peek(network, "ip_family"), True),
        "the service range": (
            await peek(props, "kubernetesNetworkConfig", "serviceIpv4Cidr"),
            await peek(network, "service_ipv4_cidr"),
            True,
        ),
        "the encryption key": (await peek(props, "encryptionConfig", "provider", "keyArn"), live_key, False),
        "Auto Mode's node role": (
            await peek(props, "computeConfig", "nodeRoleArn"),
            await peek(live, "compute_configs", 0, "node_role_arn"),
            True,
        ),
    }
    for setting, (wanted, actual, kept_if_omitted) in settings.items():
        if not actual or wanted == actual or (wanted is None and kept_if_omitted):
            continue
        cause = f"cluster {live.name!r} has {actual!r}, and a change replaces its control plane"
        if wanted is not UNKNOWN:
            problems.add(setting, wanted, cause, fix)
        elif strict:
            problems.add(setting, None, f"this run would make a new one, but {cause}", fix)
        else:
            pulumi.log.warn(f"{problems.subject}: {setting} is not known yet. The update stops if it changes: {cause}.")

    wanted_version, live_version = parse_version(str(await peek(props, "version"))), parse_version(live.version)
    if wanted_version and live_version and wanted_version[1] > live_version[1] + 1:
        step = f"{live_version[0]}.{live_version[1] + 1}"
        cause = f"the cluster runs {live.version}, and EKS upgrades one minor version at a time"
        problems.add("version", ".".join(map(str, wanted_version)), cause, f"Deploy {step} first")
