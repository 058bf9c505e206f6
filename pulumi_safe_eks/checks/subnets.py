"""Subnets suit the control plane, the nodes and Fargate."""

from collections.abc import Iterator

from ..knowledge.limits import CLUSTER_ZONES, FREE_ADDRESSES_PER_CLUSTER_SUBNET
from ..knowledge.network import BANNED_ZONE_IDS
from ..knowledge.ports import KUBELET
from ..topology import Cluster, Pool, Subnet
from ..topology.filters import usable_addresses
from ..topology.placement import place
from ..topology.routing import is_public
from .check import Check, Problem, Scope, listed, unknown
from .findings import Level

_NO_ADDRESSES = "Ec2SubnetInvalidConfiguration, or InsufficientFreeAddresses: the nodes do not launch."
_BANNED = "UnsupportedAvailabilityZoneException: EKS does not support creating control plane instances in that zone."


def _cluster_subnets(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    subnets = [scope.networks.subnet(key) for key in cluster.control_plane.subnets]
    vpcs = {subnet.vpc for subnet in subnets} - {None}
    yield from _zones(cluster, subnets)
    if len(vpcs) > 1 and cluster.control_plane.subnets_certain:
        yield Problem(cluster.ref, "the cluster's subnets are in different VPCs", "Use subnets of one VPC.")
    yield from _unless_unsure(
        cluster.control_plane.subnets_certain, [list(_for_control_plane(cluster, s)) for s in subnets]
    )
    for pool in cluster.pools:
        used = [scope.networks.subnet(key) for key in pool.attachment.subnets]
        found = [list(_for_pool(scope, cluster, pool, subnet, vpcs)) for subnet in used]
        yield from _unless_unsure(pool.attachment.subnets_certain, found)
        room = [usable_addresses(subnet.ipv4).size for subnet in used if subnet.ipv4]
        if used and len(room) == len(used) and sum(room) < (pool.desired_size or 0):
            message = f"the subnets of {pool} have {sum(room)} addresses for {pool.desired_size} nodes"
            yield Problem(pool.ref, message, "Use larger subnets.", symptom=_NO_ADDRESSES)


def _unless_unsure(certain: bool, by_subnet: list[list[Problem]]) -> Iterator[Problem]:
    """Where only some of the subnets are used, a fault is proven only if they all have one."""
    proven = certain or all(any(problem.level == "error" for problem in problems) for problems in by_subnet)
    for problem in (problem for problems in by_subnet for problem in problems):
        yield (
            problem
            if proven or problem.level != "error"
            else unknown(problem.resource, f"whether subnet {problem.resource} is used")
        )


def _zones(cluster: Cluster, subnets: list[Subnet]) -> Iterator[Problem]:
    """A zone goes by a name or by an id, and one cannot be compared with the other."""
    counts = [
        len(set(zones)) for zones in ([s.zone for s in subnets], [s.zone_id for s in subnets]) if None not in zones
    ]
    one_subnet = len(subnets) == 1 and not subnets[0].ref.id.endswith("unknown-subnet") and cluster.complete
    if one_subnet or (counts and counts[0] < CLUSTER_ZONES):
        yield Problem(cluster.ref, "the cluster's subnets are all in one zone", "Add a subnet in another zone.")
    elif not counts:
        yield unknown(cluster.ref, "the zones of the cluster's subnets")


def _for_control_plane(cluster: Cluster, subnet: Subnet) -> Iterator[Problem]:
    if subnet.zone_id in BANNED_ZONE_IDS:
        message = f"subnet {subnet.ref} is in {subnet.zone_id}, where EKS runs no control plane"
        yield Problem(
            subnet.ref, message, "Leave it out of the cluster's subnets; nodes may still use it.", symptom=_BANNED
        )
    if subnet.free_addresses is not None and subnet.free_addresses < FREE_ADDRESSES_PER_CLUSTER_SUBNET:
        needed = FREE_ADDRESSES_PER_CLUSTER_SUBNET
        message = f"subnet {subnet.ref} has {subnet.free_addresses} free addresses; EKS needs {needed}"
        yield Problem(subnet.ref, message, "Free some, or give the cluster larger subnets.", symptom=_NO_ADDRESSES)
    yield from _ranges(cluster, subnet)


def _ranges(cluster: Cluster, subnet: Subnet) -> Iterator[Problem]:
    if subnet.has_ipv4 is False or (cluster.ip_family == "ipv6" and subnet.has_ipv6 is False):
        message = f"subnet {subnet.ref} has no {'IPv4' if subnet.has_ipv4 is False else 'IPv6'} range"
        yield Problem(
            subnet.ref,
            message,
            "Give it one: every cluster needs IPv4, and an IPv6 cluster both.",
            symptom=_NO_ADDRESSES,
        )


def _for_pool(scope: Scope, cluster: Cluster, pool: Pool, subnet: Subnet, vpcs: set[str | None]) -> Iterator[Problem]:
    def fault(text: str, fix: str, level: Level = "error") -> Problem:
        return Problem(subnet.ref, f"subnet {subnet.ref} {text}", fix, level, symptom=_NO_ADDRESSES)

    yield from _ranges(cluster, subnet)
    if subnet.vpc and vpcs and subnet.vpc not in vpcs and pool.kind != "self-managed":
        yield fault("is not in the cluster's VPC", "Use subnets of the cluster's VPC.")
    if subnet.free_addresses == 0:
        yield fault("has no free address for a node or a pod", "Add subnets, or turn to IPv6.")
    if (
        cluster.ip_family == "ipv6"
        and subnet.has_ipv6 is not False
        and not (pool.machine and pool.machine.assigns_ipv6)
    ):
        if subnet.assigns_ipv6 is None:
            yield unknown(subnet.ref, f"whether subnet {subnet.ref} assigns IPv6 addresses")
        elif not subnet.assigns_ipv6 and pool.kind not in ("karpenter", "auto"):  # these ask for one themselves
            yield fault("gives nodes no IPv6 address", "Set assign_ipv6_address_on_creation=True.")
    needs_address = pool.kind == "managed" and pool.attachment.public_ip == "as-subnet"
    if needs_address and subnet.assigns_public_ip is False and is_public(scope.networks, subnet):
        yield fault("is public, but gives nodes no public address", "Put the nodes in private subnets.")


def _fargate_subnets(scope: Scope, cluster: Cluster) -> Iterator[Problem]:
    for pool in (pool for pool in cluster.pools if pool.kind == "fargate"):
        subnets = [scope.networks.subnet(key) for key in pool.attachment.subnets]
        answers = [is_public(scope.networks, subnet) for subnet in subnets]
        public = [subnet.ref for subnet, answer in zip(subnets, answers, strict=True) if answer]
        if public and (pool.attachment.subnets_certain or all(answers)):
            message = f"{pool} uses subnet {listed(public)}, with a route to an internet gateway"
            yield Problem(pool.ref, message, "Give the profile private subnets only.")
        elif public or None in answers:
            yield unknown(pool.ref, f"whether the subnets of {pool} are private")


def _port_clash(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    for workload in cluster.workloads:
        if KUBELET not in (*(workload.called_ports or ()), *workload.other_ports):
            continue
        placement = place(cluster, workload)
        profiles = [pool for pool in placement.pools if pool.kind == "fargate"]
        fix = f"Move it to another port, such as {workload.port_setting or 'containerPort'}: {KUBELET + 1}."
        if profiles and workload.ports_certain and (placement.certain or len(profiles) == len(placement.pools)):
            message = f"{workload.name} listens on {KUBELET}, which the kubelet owns on {listed(profiles)}"
            yield Problem(workload.ref, message, fix)
        elif profiles:
            yield unknown(workload.ref, f"whether {workload.name} lands on Fargate with port {KUBELET}")
        elif workload.host_network and workload.ports_certain:
            message = f"{workload.name} listens on {KUBELET} on the host's network, where the kubelet does"
            yield Problem(workload.ref, message, fix, "warning", symptom="bind: address already in use.")


CLUSTER_SUBNETS = Check(
    "cluster-subnets",
    "The subnets span two zones that EKS supports, and can give nodes the addresses that they need.",
    "EKS spreads the control plane over two zones. Nodes need an IPv4 address, on an IPv6 cluster an IPv6 one too, "
    "and in a public subnet a public one.",
    ("InvalidParameterException: Subnets specified must be in at least two different AZs.", _BANNED, _NO_ADDRESSES),
    "Use private subnets in two or more zones; on IPv6, with both ranges and assign_ipv6_address_on_creation.",
    _cluster_subnets,
)
FARGATE_SUBNETS = Check(
    "fargate-subnets",
    "Fargate profiles use private subnets only.",
    "Fargate pods get no public address, so EKS refuses a subnet that routes to an internet gateway.",
    ("InvalidParameterException: Subnet provided in Fargate Profile is not a private subnet.",),
    "Give the profile subnets that route to a NAT gateway, or that have VPC endpoints.",
    _fargate_subnets,
)
FARGATE_PORT_CLASH = Check(
    "fargate-port-clash",
    "Nothing that lands on Fargate listens on 10250.",
    "On Fargate the kubelet shares the pod's address, so callers of that port get the kubelet.",
    ("x509: certificate is valid for fargate-ip-..., not the Service's name.",),
    "Move the workload's port, as with containerPort for metrics-server or webhook.securePort for cert-manager.",
    _port_clash,
)
