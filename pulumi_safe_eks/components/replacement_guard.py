"""Stops a change that would cost a running control plane, before the engine acts on it.

The cluster has a fixed name, so Pulumi would delete it first and make the new one afterwards.
"""

import asyncio
from collections.abc import Collection
from typing import Any

import pulumi
import pulumi_aws as aws
from pulumi import Output

from ..args.common import Text
from ..inputs.problems import Problems
from ..knowledge.versions import parse_version
from .live import LiveCluster
from .outputs import UNKNOWN, peek
from .roles import physical_prefix
from .scope import Scope

# The provider's lookup of a cluster shows neither its key nor who made what it uses, so the cluster carries both.
KEY_TAG = "safe-eks:key-arn"
MADE_TAG = "safe-eks:made"
ROLE, KEY, AUTO_MODE_ROLE = "role", "key", "auto-mode-role"

_TO_REPLACE = 'to lose the cluster and start again, set lifecycle={"allow_replacement": True}'
UNDO = f"Undo the change. If that cluster is another stack's, set cluster_name; {_TO_REPLACE}"


async def check_in_place(
    problems: Problems,
    props: dict[str, Any],
    vpc_id: Text,
    made: Collection[str],
    live: aws.eks.GetClusterResult,
    fix: str,
) -> None:
    """`props` are those of the aws.eks.Cluster, and `made` says which of its roles and keys this run declares."""
    network, tags = await peek(live, "kubernetes_network_configs", 0), live.tags or {}
    wanted_network = props.get("kubernetesNetworkConfig")
    # Each setting: what the program says, what the cluster has, and whether leaving it out keeps that.
    settings = {
        ROLE: (await peek(props, "roleArn"), live.role_arn, False),
        KEY: (await peek(props, "encryptionConfig", "provider", "keyArn"), tags.get(KEY_TAG), False),
        AUTO_MODE_ROLE: (
            await peek(props, "computeConfig", "nodeRoleArn"),
            await peek(live, "compute_configs", 0, "node_role_arn"),
            True,
        ),
        "VPC": (await peek(vpc_id), await peek(live, "vpc_config", "vpc_id"), False),
        "IP family": (await peek(wanted_network, "ipFamily"), await peek(network, "ip_family"), True),
        "service range": (
            await peek(wanted_network, "serviceIpv4Cidr"),
            await peek(network, "service_ipv4_cidr"),
            True,
        ),
    }
    for setting, (wanted, actual, kept_if_omitted) in settings.items():
        path, cause = (
            f"the cluster's {setting}",
            f"{live.name!r} has {actual!r}, and a change replaces its control plane",
        )
        if not actual or (wanted is None and kept_if_omitted):
            continue
        if wanted is UNKNOWN:
            problems.add(path, None, f"this run would make a new one, but {cause}", fix)
        elif wanted != actual:
            problems.add(path, wanted, cause, fix)
        elif setting in tags.get(MADE_TAG, "").split() and setting not in made:
            cause = "this component made it, and would delete it once it is named as your own"
            problems.add(path, wanted, cause, "Remove that argument")

    wanted_version, live_version = parse_version(str(await peek(props, "version"))), parse_version(live.version)
    if wanted_version and live_version and wanted_version[1] > live_version[1] + 1:
        step = f"{live_version[0]}.{live_version[1] + 1}"
        cause = f"the cluster runs {live.version}, and EKS upgrades one minor version at a time"
        problems.add("version", ".".join(map(str, wanted_version)), cause, f"Deploy {step} first")


def same_role_names(scope: Scope, cluster: LiveCluster) -> Output[list[pulumi.Resource]]:
    """For every role to depend on. A new path or prefix replaces roles, and takes their policies off first."""

    async def check() -> list[pulumi.Resource]:
        live, problems = await cluster.describe(), Problems(f"SafeCluster {scope.name!r}")
        expected = f":role{scope.iam.get('path', '/')}{physical_prefix(scope, 'cluster')}"
        if live and ROLE in (live.tags or {}).get(MADE_TAG, "").split() and expected not in live.role_arn:
            cause = f"{live.name!r} has the role {live.role_arn!r}, and a change replaces its control plane"
            problems.add("iam.path and iam.name_prefix", None, cause, UNDO)
        problems.stop_if_any()
        return []

    return Output.from_input(asyncio.ensure_future(check()))


def same_name(subject: str, cluster: Output[aws.eks.Cluster], name: str) -> Output[aws.eks.Cluster]:
    """The cluster, if it has this name. The engine is told to ignore a new one, which no lookup could trace back."""

    async def confirm(resource: aws.eks.Cluster) -> aws.eks.Cluster:
        problems = Problems(subject)
        if (deployed := await peek(resource.name)) not in (name, UNKNOWN):
            cause = f"this stack's cluster is {deployed!r}, and a change replaces its control plane"
            problems.add("cluster_name", name, cause, f"Set cluster_name={deployed!r}; {_TO_REPLACE}")
        problems.stop_if_any()
        return resource

    return cluster.apply(lambda resource: asyncio.ensure_future(confirm(resource)))
