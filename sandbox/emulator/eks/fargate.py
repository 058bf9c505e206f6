"""Fargate profiles."""

from __future__ import annotations

import time
import uuid
from fnmatch import fnmatchcase

from sandbox.emulator.call import Call, Json
from sandbox.emulator.eks import access, network
from sandbox.emulator.eks.clusters import NAME
from sandbox.emulator.eks.state import Cluster, Eks, find, in_use, invalid, new_resource, operation
from sandbox.emulator.errors import AwsError

MAX_PROFILES = 10
MAX_SELECTORS = MAX_LABELS = 5
# A create or delete stays in progress until its caller looks at the profile, as a waiter does, or for this long.
BUSY_SECONDS = 5


def selects(cluster: Cluster, namespace: str, labels: dict[str, str]) -> bool:
    """Whether a pod would run on Fargate."""
    return any(
        fnmatchcase(namespace, selector["namespace"])
        and all(
            any(fnmatchcase(key, key_pattern) and fnmatchcase(value, value_pattern) for key, value in labels.items())
            for key_pattern, value_pattern in selector.get("labels", {}).items()
        )
        for profile in cluster.fargate_profiles.values()
        for selector in profile["selectors"]
    )


def _begin_operation(cluster: Cluster, name: str) -> None:
    if cluster.busy_profile not in (None, name) and time.monotonic() < cluster.busy_until:
        raise in_use(f"Cannot change Fargate profile {name} while {cluster.busy_profile} is being created or deleted.")
    cluster.busy_profile, cluster.busy_until = name, time.monotonic() + BUSY_SECONDS


@operation("CreateFargateProfile")
def create_fargate_profile(call: Call, eks: Eks) -> Json:
    cluster, params = eks.cluster(call), call.params
    name, role, selectors = params["fargateProfileName"], params["podExecutionRoleArn"], params.get("selectors", [])
    if not NAME.fullmatch(name) or len(name) > 100 or name.startswith("eks-"):
        raise invalid(f"The profile name {name!r} must match {NAME.pattern}, within 100, without the prefix 'eks-'.")
    if name in cluster.fargate_profiles:
        raise in_use(f"A Fargate Profile already exists with the name {name} in this cluster.")
    if len(cluster.fargate_profiles) >= MAX_PROFILES:
        raise AwsError("ResourceLimitExceededException", f"A cluster has at most {MAX_PROFILES} Fargate profiles.")
    access.parse_principal(call, role)
    if role.count("/") > 1:
        raise invalid(f"The pod execution role {role} must have the path /.")
    if not 1 <= len(selectors) <= MAX_SELECTORS:
        raise invalid(f"A Fargate profile has 1 to {MAX_SELECTORS} selectors.")
    if any(not selector.get("namespace") or len(selector.get("labels", {})) > MAX_LABELS for selector in selectors):
        raise invalid(f"Each selector needs a namespace, and takes at most {MAX_LABELS} labels.")
    subnet_ids = params.get("subnets") or cluster.network["subnetIds"]
    for subnet in network.find_subnets(call, subnet_ids, cluster.network["vpcId"]):
        if network.is_public(call, subnet):
            raise invalid(f"Subnet {subnet.id} provided in Fargate Profile is not a private subnet")
    _begin_operation(cluster, name)
    profile = cluster.fargate_profiles[name] = new_resource(cluster, params) | {
        "fargateProfileName": name,
        "fargateProfileArn": call.arn("eks", f"fargateprofile/{cluster.name}/{name}/{uuid.uuid4()}"),
        "podExecutionRoleArn": role,
        "subnets": subnet_ids,
        "selectors": selectors,
        "status": "ACTIVE",
        "health": {"issues": []},
    }
    access.add_node_entries(call, cluster)
    return {"fargateProfile": profile | {"status": "CREATING"}}


@operation("DescribeFargateProfile")
def describe_fargate_profile(call: Call, eks: Eks) -> Json:
    cluster, name = eks.cluster(call), call.params["fargateProfileName"]
    if cluster.busy_profile == name:
        cluster.busy_profile = None
    return {"fargateProfile": find(cluster.fargate_profiles, name, "Fargate profile")}


@operation("ListFargateProfiles")
def list_fargate_profiles(call: Call, eks: Eks) -> Json:
    return {"fargateProfileNames": sorted(eks.cluster(call).fargate_profiles)}


@operation("DeleteFargateProfile")
def delete_fargate_profile(call: Call, eks: Eks) -> Json:
    cluster, name = eks.cluster(call), call.params["fargateProfileName"]
    profile = find(cluster.fargate_profiles, name, "Fargate profile")
    _begin_operation(cluster, name)
    del cluster.fargate_profiles[name]
    access.release_node_entry(cluster, profile["podExecutionRoleArn"])
    return {"fargateProfile": profile | {"status": "DELETING"}}
