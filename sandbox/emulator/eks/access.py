"""Access entries and their policies, including the entries that EKS makes by itself."""

from __future__ import annotations

import re
import time
import uuid

from sandbox.emulator.call import Call, Json
from sandbox.emulator.client import ACCOUNT_ID
from sandbox.emulator.eks.state import (
    Cluster,
    Eks,
    find,
    in_use,
    invalid,
    invalid_request,
    new_resource,
    operation,
    pick,
)

_PRINCIPAL = re.compile(r"arn:(?P<partition>[\w-]+):iam::(?P<account>\d{12}):(?P<kind>role|user)/(?:.*/)?(?P<name>.+)")
# The user name and the groups that each type of node entry gets.
_NODE_IDENTITIES = {
    "EC2": ("system:node:{{SessionName}}", ["system:nodes"]),
    "EC2_LINUX": ("system:node:{{EC2PrivateDNSName}}", ["system:nodes"]),
    "EC2_WINDOWS": ("system:node:{{EC2PrivateDNSName}}", ["eks:kube-proxy-windows", "system:nodes"]),
    "FARGATE_LINUX": ("system:node:{{SessionName}}", ["system:node-proxier", "system:nodes"]),
    "HYBRID_LINUX": ("system:node:{{SessionName}}", ["system:nodes"]),
}
_LISTED_POLICIES = ("Admin", "AdminView", "AutoNode", "ClusterAdmin", "Edit", "View")


def uses_access_entries(cluster: Cluster) -> bool:
    return bool(cluster.description["accessConfig"]["authenticationMode"] != "CONFIG_MAP")


def add_creator_entry(call: Call, cluster: Cluster) -> None:
    if cluster.creator_arn and uses_access_entries(cluster):
        _add_entry(call, cluster, {"principalArn": cluster.creator_arn})
        _associate(cluster, cluster.creator_arn, _policy_arn(call, "ClusterAdmin"), {"type": "cluster"})


def add_node_entries(call: Call, cluster: Cluster) -> None:
    """Gives an entry to each role of a managed node group, a Fargate profile or Auto Mode that lacks one."""
    if not uses_access_entries(cluster):
        return
    for role, entry_type in _node_roles(cluster).items():
        if role not in cluster.access_entries:
            _add_entry(call, cluster, {"principalArn": role, "type": entry_type})
            cluster.node_entries.add(role)
            if entry_type == "EC2":
                _associate(cluster, role, _policy_arn(call, "AutoNode"), {"type": "cluster"})


def release_node_entry(cluster: Cluster, role: str) -> None:
    """Removes the entry that EKS made for a role, once nothing that EKS manages uses the role."""
    if role in cluster.node_entries and role not in _node_roles(cluster):
        _remove_entry(cluster, role)


def _node_roles(cluster: Cluster) -> dict[str, str]:
    roles = {profile["podExecutionRoleArn"]: "FARGATE_LINUX" for profile in cluster.fargate_profiles.values()}
    for group in cluster.node_groups.values():
        roles[group["nodeRole"]] = "EC2_WINDOWS" if group["amiType"].startswith("WINDOWS") else "EC2_LINUX"
    return roles | ({cluster.auto_mode_role: "EC2"} if cluster.auto_mode_role else {})


def parse_principal(call: Call, arn: str) -> re.Match[str]:
    principal = _PRINCIPAL.fullmatch(arn)
    if not principal or principal["partition"] != call.partition:
        raise invalid(f"{arn!r} is not the ARN of an IAM role or user in the partition {call.partition}.")
    return principal


def _policy_arn(call: Call, short_name: str) -> str:
    return f"arn:{call.partition}:eks::aws:cluster-access-policy/AmazonEKS{short_name}Policy"


def _add_entry(call: Call, cluster: Cluster, params: Json) -> Json:
    arn, entry_type = params["principalArn"], params.get("type", "STANDARD")
    principal = parse_principal(call, arn)
    partition, account, kind, name = principal.groups()
    session = f"arn:{partition}:sts::{account}:assumed-role/{name}/{{{{SessionName}}}}"
    username, groups = _NODE_IDENTITIES.get(entry_type, (session if kind == "role" else arn, []))
    cluster.access_policies[arn] = {}
    cluster.access_entries[arn] = new_resource(cluster, params) | {
        "principalArn": arn,
        "accessEntryArn": call.arn("eks", f"access-entry/{cluster.name}/{kind}/{account}/{name}/{uuid.uuid4()}"),
        "type": entry_type,
        "username": params.get("username") or username,
        "kubernetesGroups": params.get("kubernetesGroups") or groups,
    }
    return cluster.access_entries[arn]


def _remove_entry(cluster: Cluster, arn: str) -> None:
    del cluster.access_entries[arn], cluster.access_policies[arn]
    cluster.node_entries.discard(arn)


def _associate(cluster: Cluster, principal: str, policy: str, scope: Json) -> Json:
    now = time.time()
    association = {
        "policyArn": policy,
        "accessScope": {"namespaces": []} | scope,
        "associatedAt": now,
        "modifiedAt": now,
    }
    cluster.access_policies[principal][policy] = association
    return association


def _cluster(call: Call, eks: Eks) -> Cluster:
    cluster = eks.cluster(call)
    if not uses_access_entries(cluster):
        raise invalid_request(
            "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] "
            "to perform this operation."
        )
    return cluster


def _entry(call: Call, eks: Eks) -> tuple[Cluster, Json]:
    cluster = _cluster(call, eks)
    return cluster, find(cluster.access_entries, call.params["principalArn"], "access entry")


def _check_identity(params: Json, entry_type: str) -> None:
    if entry_type != "STANDARD" and (params.get("username") or params.get("kubernetesGroups")):
        raise invalid(f"An access entry of type {entry_type} takes neither a username nor kubernetesGroups.")
    if params.get("username", "").startswith(("system:", "eks:", "aws:", "amazon:", "iam:")):
        raise invalid(f"The username {params['username']!r} starts with a reserved prefix.")
    for group in params.get("kubernetesGroups", []):
        if group.startswith("system:"):
            raise invalid(f"The kubernetes group name {group} is invalid, it cannot start with system:")


@operation("CreateAccessEntry")
def create_access_entry(call: Call, eks: Eks) -> Json:
    cluster, arn, entry_type = _cluster(call, eks), call.params["principalArn"], call.params.get("type", "STANDARD")
    principal = parse_principal(call, arn)
    if entry_type != "STANDARD" and entry_type not in _NODE_IDENTITIES:
        raise invalid(f"The type {entry_type!r} is not one of STANDARD, {', '.join(_NODE_IDENTITIES)}.")
    if entry_type != "STANDARD" and (principal["kind"], principal["account"]) != ("role", ACCOUNT_ID):
        raise invalid(f"An access entry of type {entry_type} needs a role in the cluster's account.")
    if ":role/aws-service-role/" in arn:
        raise invalid("A service-linked role cannot have an access entry.")
    _check_identity(call.params, entry_type)
    if arn in cluster.access_entries:
        raise in_use("The specified access entry resource is already in use on this cluster.")
    return {"accessEntry": _add_entry(call, cluster, call.params)}


@operation("DescribeAccessEntry")
def describe_access_entry(call: Call, eks: Eks) -> Json:
    return {"accessEntry": _entry(call, eks)[1]}


@operation("UpdateAccessEntry")
def update_access_entry(call: Call, eks: Eks) -> Json:
    _, entry = _entry(call, eks)
    change = {
        key: value for key, value in pick(call.params, "username", "kubernetesGroups").items() if value != entry[key]
    }
    _check_identity(change, entry["type"])
    entry.update(change, modifiedAt=time.time())
    return {"accessEntry": entry}


@operation("DeleteAccessEntry")
def delete_access_entry(call: Call, eks: Eks) -> Json:
    cluster, entry = _entry(call, eks)
    _remove_entry(cluster, entry["principalArn"])
    return {}


@operation("ListAccessEntries")
def list_access_entries(call: Call, eks: Eks) -> Json:
    wanted, by_principal = call.params.get("associatedPolicyArn"), _cluster(call, eks).access_policies
    return {"accessEntries": sorted(arn for arn, policies in by_principal.items() if not wanted or wanted in policies)}


@operation("AssociateAccessPolicy")
def associate_access_policy(call: Call, eks: Eks) -> Json:
    cluster, entry = _entry(call, eks)
    policy, scope = call.params["policyArn"], call.params["accessScope"]
    if not policy.startswith(f"arn:{call.partition}:eks::aws:cluster-access-policy/"):
        raise invalid(f"{policy!r} is not the ARN of an EKS access policy in the partition {call.partition}.")
    if entry["type"] not in ("STANDARD", "EC2"):
        raise invalid(f"An access entry of type {entry['type']} cannot have access policies.")
    if (scope.get("type") == "namespace") != bool(scope.get("namespaces")):
        raise invalid("An access scope lists namespaces if, and only if, its type is namespace.")
    association = _associate(cluster, entry["principalArn"], policy, scope)
    return pick(entry, "clusterName", "principalArn") | {"associatedAccessPolicy": association}


@operation("DisassociateAccessPolicy")
def disassociate_access_policy(call: Call, eks: Eks) -> Json:
    cluster, entry = _entry(call, eks)
    policies = cluster.access_policies[entry["principalArn"]]
    del policies[find(policies, call.params["policyArn"], "associated access policy")["policyArn"]]
    return {}


@operation("ListAssociatedAccessPolicies")
def list_associated_access_policies(call: Call, eks: Eks) -> Json:
    cluster, entry = _entry(call, eks)
    policies = list(cluster.access_policies[entry["principalArn"]].values())
    return pick(entry, "clusterName", "principalArn") | {"associatedAccessPolicies": policies}


@operation("ListAccessPolicies")
def list_access_policies(call: Call, eks: Eks) -> Json:
    arns = [_policy_arn(call, name) for name in _LISTED_POLICIES]
    return {"accessPolicies": [{"name": arn.rpartition("/")[2], "arn": arn} for arn in arns]}
