"""Clusters and their updates."""

from __future__ import annotations

import re
import time
import uuid

from sandbox.emulator.call import Call, Json
from sandbox.emulator.eks import access, network
from sandbox.emulator.eks.state import Cluster, Eks, find, in_use, invalid, invalid_request, operation, pick
from sandbox.emulator.eks.versions import DEFAULT_VERSION, VERSIONS, minor
from sandbox.emulator.mends.identity import caller_principal_arn

NAME = re.compile(r"[0-9A-Za-z][A-Za-z0-9\-_]*")
_LOG_TYPES = ("api", "audit", "authenticator", "controllerManager", "scheduler")
_AUTHENTICATION_MODES = ("CONFIG_MAP", "API_AND_CONFIG_MAP", "API")  # a cluster only ever moves to the right
# Settings that are stored as given, with the type of the update that changes each.
_PLAIN_SETTINGS = {
    "upgradePolicy": "UpgradePolicyUpdate",
    "zonalShiftConfig": "ZonalShiftConfigUpdate",
    "deletionProtection": "DeletionProtectionUpdate",
    "remoteNetworkConfig": "RemoteNetworkConfigUpdate",
    "controlPlaneScalingConfig": "ControlPlaneScalingConfigUpdate",
    "kubeApiServerConfig": "ControlPlaneComponentConfigUpdate",
    "kubeSchedulerConfig": "ControlPlaneComponentConfigUpdate",
    "kubeControllerManagerConfig": "ControlPlaneComponentConfigUpdate",
}


@operation("CreateCluster")
def create_cluster(call: Call, eks: Eks) -> Json:
    params, name = call.params, call.params["name"]
    if not NAME.fullmatch(name):
        raise invalid(f"The cluster name {name!r} must match {NAME.pattern}.")
    if name in eks.clusters:
        raise in_use(f"Cluster already exists with name: {name}")
    version = params.get("version", DEFAULT_VERSION)
    minor(version)
    requested_network, access_config = params.get("kubernetesNetworkConfig", {}), params.get("accessConfig", {})
    ip_family = requested_network.get("ipFamily", "ipv4")
    vpc_config = network.checked_vpc_config(call, {}, params["resourcesVpcConfig"], ip_family)
    description = {
        "name": name,
        "arn": call.arn("eks", f"cluster/{name}"),
        "createdAt": time.time(),
        "version": version,
        "platformVersion": "eks.1",
        "status": "ACTIVE",
        "health": {"issues": []},
        "endpoint": eks.kubernetes_endpoint,
        "certificateAuthority": {"data": eks.kubernetes_ca},
        "identity": {
            "oidc": {"issuer": f"https://oidc.eks.{call.region}.{call.dns_suffix}/id/{uuid.uuid4().hex.upper()}"}
        },
        "resourcesVpcConfig": vpc_config,
        "kubernetesNetworkConfig": network.service_range(call, requested_network, vpc_config["vpcId"]),
        "logging": _logging({}, params.get("logging", {})),
        "accessConfig": {"authenticationMode": access_config.get("authenticationMode", "CONFIG_MAP")},
        "upgradePolicy": {"supportType": "EXTENDED"},
        "deletionProtection": False,
        "tags": {},
        **pick(params, "roleArn", "tags", *_PLAIN_SETTINGS),
    }
    _check_support(description)
    if params.get("encryptionConfig"):
        description["encryptionConfig"] = _encryption(params["encryptionConfig"])
    description |= _auto_mode(description, params)
    bootstrap_addons = params.get("bootstrapSelfManagedAddons")
    if _auto_mode_is_on(description) and bootstrap_addons:
        raise invalid("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.")

    has_cni = bootstrap_addons is not False and not _auto_mode_is_on(description)
    cluster = eks.clusters[name] = Cluster(description, has_cni)
    network.create_primary_group(call, cluster)
    if access_config.get("bootstrapClusterCreatorAdminPermissions", True):
        cluster.creator_arn = caller_principal_arn(call)
    access.add_creator_entry(call, cluster)
    _reconcile(call, cluster)
    return {"cluster": description}


@operation("DescribeCluster")
def describe_cluster(call: Call, eks: Eks) -> Json:
    return {"cluster": eks.cluster(call).description}


@operation("ListClusters")
def list_clusters(call: Call, eks: Eks) -> Json:
    return {"clusters": sorted(eks.clusters)}


@operation("DeleteCluster")
def delete_cluster(call: Call, eks: Eks) -> Json:
    cluster = eks.cluster(call)
    if cluster.description["deletionProtection"]:
        raise invalid_request(f"Cluster {cluster.name} has deletion protection enabled. Disable it first.")
    if cluster.node_groups:
        raise in_use("Cluster has nodegroups attached")
    if cluster.fargate_profiles:
        raise in_use("Cluster has Fargate profiles attached")
    network.tear_down(call, cluster)
    del eks.clusters[cluster.name]
    return {"cluster": cluster.description | {"status": "DELETING"}}


@operation("UpdateClusterVersion")
def update_cluster_version(call: Call, eks: Eks) -> Json:
    cluster, version = eks.cluster(call), call.params["version"]
    if minor(version) != minor(cluster.version) + 1:
        raise invalid(f"Unsupported Kubernetes minor version update from {cluster.version} to {version}")
    cluster.description["version"] = version
    _reconcile(call, cluster)
    return cluster.record_update("VersionUpdate")


@operation("UpdateClusterConfig")
def update_cluster_config(call: Call, eks: Eks) -> Json:
    cluster, params = eks.cluster(call), call.params
    current = cluster.description
    changes = {kind: pick(params, setting) for setting, kind in _PLAIN_SETTINGS.items() if setting in params}
    if vpc_change := params.get("resourcesVpcConfig"):
        ip_family = current["kubernetesNetworkConfig"]["ipFamily"]
        kind = "VpcConfigUpdate" if pick(vpc_change, "subnetIds", "securityGroupIds") else "EndpointAccessUpdate"
        changes[kind] = {"resourcesVpcConfig": network.checked_vpc_config(call, cluster.network, vpc_change, ip_family)}
    if "logging" in params:
        changes["LoggingUpdate"] = {"logging": _logging(current["logging"], params["logging"])}
    if mode := params.get("accessConfig", {}).get("authenticationMode"):
        _check_mode_change(current["accessConfig"]["authenticationMode"], mode)
        changes["AccessConfigUpdate"] = {"accessConfig": {"authenticationMode": mode}}
    if pick(params, "computeConfig", "storageConfig", "kubernetesNetworkConfig"):
        changes["AutoModeUpdate"] = _auto_mode(current, params)
    if len(changes) != 1:
        raise invalid(f"Exactly one type of update is allowed at a time, not {sorted(changes)}.")
    kind, change = changes.popitem()
    _check_support(current | change)

    had_access_entries, old_node_role = access.uses_access_entries(cluster), cluster.auto_mode_role
    current.update(change)
    if not had_access_entries:
        access.add_creator_entry(call, cluster)
    if old_node_role:
        access.release_node_entry(cluster, old_node_role)
    _reconcile(call, cluster)
    return cluster.record_update(kind)


@operation("AssociateEncryptionConfig")
def associate_encryption_config(call: Call, eks: Eks) -> Json:
    cluster = eks.cluster(call)
    if "encryptionConfig" in cluster.description:
        raise invalid("The cluster already has an encryption key, which cannot be changed.")
    cluster.description["encryptionConfig"] = _encryption(call.params["encryptionConfig"])
    return cluster.record_update("AssociateEncryptionConfig")


@operation("DescribeUpdate")
def describe_update(call: Call, eks: Eks) -> Json:
    return {"update": find(eks.cluster(call).updates, call.params["updateId"], "update")}


@operation("ListUpdates")
def list_updates(call: Call, eks: Eks) -> Json:
    subject = ("nodegroupName", "addonName")
    updates = eks.cluster(call).updates.values()
    return {"updateIds": [update["id"] for update in updates if pick(update, *subject) == pick(call.params, *subject)]}


def _reconcile(call: Call, cluster: Cluster) -> None:
    network.reconcile(call, cluster)
    access.add_node_entries(call, cluster)
    if any(entry["enabled"] for entry in cluster.description["logging"]["clusterLogging"]):
        logs, group_name = call.backend("logs"), f"/aws/eks/{cluster.name}/cluster"
        if group_name not in logs.groups:
            logs.create_log_group(group_name, {})


def _check_support(description: Json) -> None:
    standard_only = description["upgradePolicy"].get("supportType") == "STANDARD"
    if standard_only and VERSIONS[description["version"]].status != "STANDARD_SUPPORT":
        raise invalid(f"Version {description['version']} is in extended support, so supportType cannot be STANDARD.")


def _check_mode_change(old: str, new: str) -> None:
    if _AUTHENTICATION_MODES.index(new) != _AUTHENTICATION_MODES.index(old) + 1:
        raise invalid(f"Unsupported authentication mode update from {old} to {new}")


def _logging(current: Json, change: Json) -> Json:
    enabled = dict.fromkeys(_LOG_TYPES, False)
    for entry in current.get("clusterLogging", []) + change.get("clusterLogging", []):
        enabled.update(dict.fromkeys(entry.get("types", []), entry.get("enabled", False)))
    entries = [{"enabled": state, "types": [t for t in _LOG_TYPES if enabled[t] == state]} for state in (True, False)]
    return {"clusterLogging": [entry for entry in entries if entry["types"]]}


def _encryption(configs: list[Json]) -> list[Json]:
    for config in configs:
        if config.get("resources", []) not in ([], ["secrets"]) or not config.get("provider", {}).get("keyArn"):
            raise invalid('encryptionConfig needs a keyArn, and its resources can only be ["secrets"].')
    return [config | {"resources": ["secrets"]} for config in configs]


def _auto_mode_is_on(description: Json) -> bool:
    return bool(description.get("computeConfig", {}).get("enabled"))


def _auto_mode(current: Json, params: Json) -> Json:
    """The fields of a cluster that a request's three Auto Mode switches change."""
    compute = params.get("computeConfig", {})
    balancing = params.get("kubernetesNetworkConfig", {}).get("elasticLoadBalancing", {})
    storage = params.get("storageConfig", {}).get("blockStorage", {})
    switches = {bool(part.get("enabled")) for part in (compute, balancing, storage)}
    if len(switches) > 1:
        raise invalid("For EKS Auto Mode, compute, load balancing and block storage must be all on or all off.")
    enabled = switches.pop()
    if enabled:
        _check_auto_mode(current, compute)
    change: Json = {
        "kubernetesNetworkConfig": current["kubernetesNetworkConfig"] | {"elasticLoadBalancing": {"enabled": enabled}}
    }
    if compute or storage:
        change["computeConfig"] = {"enabled": enabled, "nodePools": []} | (compute if enabled else {})
        change["storageConfig"] = {"blockStorage": {"enabled": enabled}}
    return change


def _check_auto_mode(current: Json, compute: Json) -> None:
    if current["accessConfig"]["authenticationMode"] == "CONFIG_MAP":
        raise invalid("EKS Auto Mode needs the authentication mode API or API_AND_CONFIG_MAP.")
    pools, role = compute.get("nodePools", []), compute.get("nodeRoleArn")
    if not set(pools) <= {"system", "general-purpose"}:
        raise invalid(f"The built-in node pools are system and general-purpose, not {pools}.")
    if pools and not role:
        raise invalid("When nodePools are given, nodeRoleArn is required.")
    if role and current.get("computeConfig", {}).get("nodeRoleArn", role) != role:
        raise invalid("The nodeRoleArn of EKS Auto Mode cannot be changed.")
