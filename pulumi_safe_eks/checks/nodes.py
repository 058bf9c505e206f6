"""Nodes can launch: their tags and their image."""

from collections.abc import Iterator

from ..knowledge.images import LAST_VERSION_WITH_AL2, architecture_of, parse_instance_type
from ..knowledge.tags import CLUSTER_TAG_PREFIX, is_legal_in_imds
from ..topology import Cluster, Machine, Pool, SecurityGroup
from .check import Check, Problem, Scope, listed, unknown

_BAD_KEY = (
    "'kubernetes.io/cluster/NAME' is not a valid tag key. Tag keys must match pattern ([0-9a-zA-Z\\-_+=,.@:]{1,255})."
)
_ACCOUNT_FIX = "aws ec2 modify-instance-metadata-defaults --instance-metadata-tags disabled, or the same in the stack."


def _imds_tags_on_nodes(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for pool in cluster.pools:
        if (machine := pool.machine) is None:
            continue
        if machine.imds.tags == "enabled":
            message = f"{machine.ref} exposes tags in instance metadata, and every node has a tag key with a slash"
            yield Problem(machine.ref, message, 'Set instance_metadata_tags="disabled".')
        elif machine.imds.tags is None:
            yield unknown(machine.ref, f"the metadata options of {machine.ref}")
        for account in scope.topology.accounts_of(machine):
            if account.imds.tags is None:
                yield unknown(account.ref, "the account's instance metadata defaults")
            elif account.imds.tags == "enabled" and machine.imds.tags == "unset":
                message = "the account exposes tags in instance metadata by default, and nodes inherit that"
                yield Problem(account.ref, message, _ACCOUNT_FIX)
            elif account.imds.tags == "enabled" and pool.kind == "managed":
                message = "the account exposes tags in instance metadata, which a managed group may fail to override"
                yield Problem(account.ref, message, _ACCOUNT_FIX, "warning")


def _imds_tags_elsewhere(scope: Scope) -> Iterator[Problem]:
    topology = scope.topology
    for machine in topology.other_machines:
        by_default = any(account.imds.tags == "enabled" for account in topology.accounts_of(machine))
        exposed = machine.imds.tags == "enabled" or (machine.imds.tags == "unset" and by_default)
        illegal = [f'"{key}"' for key in machine.tag_keys or () if not is_legal_in_imds(key)]
        if exposed and illegal:
            message = f"{machine.ref} exposes tags in instance metadata, which refuses the key {listed(illegal)}"
            yield Problem(
                machine.ref,
                message,
                'Use only letters, digits and +-=.,_:@ in keys, or set instance_metadata_tags="disabled".',
            )
        elif (exposed and machine.tag_keys is None) or (machine.imds.tags is None and illegal):
            yield unknown(machine.ref, f"the tags that {machine.ref} exposes")
    for account in topology.accounts if not topology.clusters else ():
        if account.imds.tags == "enabled":
            message = (
                "the account exposes tags in instance metadata by default, so EKS nodes that inherit it cannot launch"
            )
            yield Problem(account.ref, message, _ACCOUNT_FIX, "warning")


def _one_cluster_tag(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    alike: dict[tuple[tuple[str, ...], tuple[str, ...]], list[Pool]] = {}
    for pool in cluster.pools:
        alike.setdefault((pool.attachment.groups, pool.attachment.possible_groups), []).append(pool)
    for (keys, possible), pools in alike.items():
        if len(keys) + len(possible) < 2:
            continue
        groups = [scope.networks.group(key) for key in keys]
        tagged = [group.ref for group in groups if _has_cluster_tag(group, cluster)]
        unclear = possible or any(_has_cluster_tag(group, cluster) is None for group in groups)
        if len(tagged) > 1:
            message = f"the nodes of {listed(pools)} carry {len(tagged)} groups with the cluster tag: {listed(tagged)}"
            own = next((ref for ref in tagged if ref.id != cluster.ref.id), tagged[0])
            yield Problem(own, message, f"Remove the {CLUSTER_TAG_PREFIX} tag from {own}.")
        elif unclear:
            yield unknown(pools[0].ref, f"the tags of the groups of {listed(pools)}")
        elif not tagged:
            message = f"the nodes of {listed(pools)} carry {len(groups)} groups, and none has the cluster tag"
            yield Problem(groups[0].ref, message, f"Tag one of them {CLUSTER_TAG_PREFIX}NAME.")


def _has_cluster_tag(group: SecurityGroup, cluster: Cluster) -> bool | None:
    if group.tags is None:
        return None
    if cluster.name:
        return CLUSTER_TAG_PREFIX + cluster.name in group.tags
    return any(key.startswith(CLUSTER_TAG_PREFIX) for key in group.tags)


def _node_image(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    for pool in cluster.pools:
        if pool.machine and pool.kind != "karpenter":  # which picks an image for each instance
            yield from _image_fits(cluster, pool, pool.machine)


def _image_fits(cluster: Cluster, pool: Pool, machine: Machine) -> Iterator[Problem]:
    parsed = [parse_instance_type(name) for name in machine.instance_types or ()]
    types, image = [each for each in parsed if each], machine.ami_type or ""
    architecture, version = architecture_of(image), pool.version or cluster.version
    if architecture and (misfits := [each.name for each in types if each.architecture != architecture]):
        message = f"{pool} has an {architecture} image, which does not run on {listed(misfits)}"
        yield Problem(pool.ref, message, "Set an ami_type for the instance types' architecture.")
    elif len({each.architecture for each in types}) > 1:
        yield Problem(pool.ref, f"{pool} mixes x86_64 and arm64 instance types under one image", "Split it in two.")
    elif architecture is None or machine.instance_types is None or None in parsed:
        yield unknown(pool.ref, f"whether the image of {pool} fits its instances")
    if image.startswith("AL2_") and version and version > LAST_VERSION_WITH_AL2:
        message = f"{pool} uses Amazon Linux 2, which has no image after Kubernetes 1.32"
        yield Problem(
            pool.ref,
            message,
            "Use AL2023 or Bottlerocket.",
            symptom="AMI Type AL2_x86_64 is only supported for kubernetes versions 1.32 or earlier.",
        )
    if pool.version and cluster.version and pool.version > cluster.version:
        message = f"{pool} has a newer Kubernetes version than the control plane"
        yield Problem(pool.ref, message, "Upgrade the control plane first.", symptom="EKS refuses the node group.")
    if cluster.ip_family == "ipv6":
        symptom = "Pods get no address, and nodes stay NotReady."
        if image.startswith("WINDOWS"):
            yield Problem(
                pool.ref,
                f"{pool} runs Windows, which IPv6 clusters do not support",
                "Use an IPv4 cluster.",
                symptom=symptom,
            )
        if old := [each.name for each in types if not each.nitro]:
            message = f"{pool} uses {listed(old)}, but an IPv6 cluster needs Nitro instances"
            yield Problem(pool.ref, message, "Use a current instance type.", symptom=symptom)


IMDS_TAGS = Check(
    "imds-tags",
    "No instance exposes tags in its metadata under a key that EC2 refuses there.",
    "Instance metadata takes no key with a slash or a space, and every EKS node has kubernetes.io/cluster/NAME. A "
    "launch template that says nothing inherits the account's default.",
    (_BAD_KEY,),
    'Set instance_metadata_tags="disabled" for nodes, and in the account\'s defaults. Elsewhere, rename the key.',
    _imds_tags_on_nodes,
    _imds_tags_elsewhere,
)
ONE_CLUSTER_TAG = Check(
    "one-cluster-tag",
    "A node with several security groups has exactly one with the cluster tag.",
    "The load balancer controller adds its rules to the group tagged kubernetes.io/cluster/NAME. The primary group "
    "always has that tag.",
    ("expected exactly one securityGroup tagged with kubernetes.io/cluster/NAME for eni.",),
    "Keep the tag on exactly one of the groups that a node carries.",
    _one_cluster_tag,
)
NODE_IMAGE = Check(
    "node-image",
    "Each pool's image fits its instances, its Kubernetes version and the IP family.",
    "A managed group's image is x86_64 unless it says otherwise. Amazon Linux 2 ends at 1.32, and IPv6 needs Linux "
    "on Nitro instances.",
    ("InvalidParameterException: [m7g.large] is not a valid instance type for requested amiType.",),
    "Set an ami_type that matches the instance types.",
    _node_image,
)
