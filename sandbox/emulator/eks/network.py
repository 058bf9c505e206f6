"""A cluster's network: what EKS demands of it, and what EKS puts in it."""

from __future__ import annotations

import ipaddress
import secrets
from typing import Any

from sandbox.emulator.call import Call, Json
from sandbox.emulator.eks.state import Cluster, invalid
from sandbox.emulator.errors import AwsError
from sandbox.emulator.mends.security_groups import Permission, ensure_rule

BANNED_ZONE_IDS = ("use1-az3", "usw1-az2", "cac1-az3")
MAX_PUBLIC_CIDRS = 40
MAX_EXTRA_GROUPS = 4
MIN_FREE_ADDRESSES = 6
_PRIVATE = [ipaddress.IPv4Network(cidr) for cidr in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]


def find_subnets(call: Call, subnet_ids: list[str], vpc_id: str | None = None) -> list[Any]:
    """Subnets that exist and share a VPC: the given one, if any."""
    known = {subnet.id: subnet for subnet in call.ec2.describe_subnets()}
    if not subnet_ids:
        raise invalid("At least one subnet is required.")
    for subnet_id in subnet_ids:
        if subnet_id not in known:
            raise invalid(f"The subnet ID '{subnet_id}' was not found.")
        if known[subnet_id].vpc_id != (vpc_id or known[subnet_ids[0]].vpc_id):
            raise invalid(f"Subnets specified must belong to the cluster's VPC, and {subnet_id} does not.")
    return [known[subnet_id] for subnet_id in subnet_ids]


def check_security_groups(call: Call, group_ids: list[str], vpc_id: str) -> None:
    for group_id in group_ids:
        if group_id not in call.ec2.groups[vpc_id]:
            raise invalid(f"The security group '{group_id}' was not found in the VPC {vpc_id}.")


def is_public(call: Call, subnet: Any) -> bool:
    tables = [table for table in call.ec2.route_tables.values() if table.vpc_id == subnet.vpc_id]
    own = [table for table in tables if subnet.id in table._associations.values()]
    routes = [route for table in own or [t for t in tables if t.main_association_id] for route in table.routes]
    return any(route.gateway and route.gateway.id.startswith("igw-") for route in routes)


def checked_vpc_config(call: Call, current: Json, change: Json, ip_family: str) -> Json:
    """The `resourcesVpcConfig` that results from a change. `current` is empty for a new cluster."""
    defaults = {"securityGroupIds": [], "endpointPublicAccess": True, "endpointPrivateAccess": False}
    config: Json = defaults | current | change
    subnets = find_subnets(call, config.get("subnetIds", []), current.get("vpcId"))
    config["vpcId"] = subnets[0].vpc_id
    if "subnetIds" in change:
        _check_subnets(subnets, ip_family)
        if current and _zones(subnets) != _zones(find_subnets(call, current["subnetIds"])):
            raise invalid("The new subnets must be in the same set of availability zones as the cluster's first ones.")
    if len(config["securityGroupIds"]) > MAX_EXTRA_GROUPS:
        raise invalid(f"A cluster takes at most {MAX_EXTRA_GROUPS} security groups.")
    check_security_groups(call, change.get("securityGroupIds", []), config["vpcId"])
    if not config["endpointPublicAccess"] and not config["endpointPrivateAccess"]:
        raise invalid("Private and public endpoint access cannot both be false.")
    _check_public_cidrs(change.get("publicAccessCidrs", []), ip_family)
    if not config.get("publicAccessCidrs"):
        config["publicAccessCidrs"] = ["0.0.0.0/0", "::/0"] if ip_family == "ipv6" else ["0.0.0.0/0"]
    return config


def _zones(subnets: list[Any]) -> set[str]:
    return {subnet.availability_zone_id for subnet in subnets}


def _check_subnets(subnets: list[Any], ip_family: str) -> None:
    if len(_zones(subnets)) < 2:
        raise invalid("Subnets specified must be in at least two different AZs")
    for subnet in subnets:
        if subnet.availability_zone_id in BANNED_ZONE_IDS:
            message = f"EKS cannot place a control plane in {subnet.availability_zone_id} ({subnet.id})."
            raise AwsError("UnsupportedAvailabilityZoneException", message)
        if subnet.available_ip_address_count < MIN_FREE_ADDRESSES:
            raise invalid(f"The subnet {subnet.id} has fewer than {MIN_FREE_ADDRESSES} free addresses.")
        if ip_family == "ipv6" and not subnet.ipv6_cidr_block_association_set:
            raise invalid(f"The subnet {subnet.id} has no IPv6 CIDR block, which an IPv6 cluster needs.")


def _check_public_cidrs(cidrs: list[str], ip_family: str) -> None:
    if len(cidrs) > MAX_PUBLIC_CIDRS:
        raise invalid(f"publicAccessCidrs takes at most {MAX_PUBLIC_CIDRS} ranges.")
    for cidr in cidrs:
        try:
            network = ipaddress.ip_network(cidr, strict=False)
        except ValueError:
            raise invalid(f"The following CIDRs are invalid in publicAccessCidrs: [{cidr}]") from None
        if network.version == 6 and ip_family != "ipv6":
            raise invalid(f"Only an IPv6 cluster takes IPv6 ranges in publicAccessCidrs: [{cidr}]")
        ends = (network.network_address, network.broadcast_address)
        if network.prefixlen > 0 and all(not end.is_global or end.is_multicast for end in ends):
            raise invalid(f"The following CIDRs are not allowed in publicAccessCidrs: [{cidr}]")


def service_range(call: Call, requested: Json, vpc_id: str) -> Json:
    cidr = requested.get("serviceIpv4Cidr")
    if requested.get("ipFamily") == "ipv6":
        if cidr:
            raise invalid("An IPv6 cluster cannot have a serviceIpv4Cidr.")
        prefix = (0xFD << 40 | secrets.randbits(40)) << 80
        return {"ipFamily": "ipv6", "serviceIpv6Cidr": str(ipaddress.IPv6Network((prefix, 108)))}
    associations = call.ec2.get_vpc(vpc_id).get_cidr_block_association_set()
    vpc_ranges = [ipaddress.IPv4Network(block["cidr_block"], strict=False) for block in associations]
    if not cidr:
        in_ten = any(vpc_range.overlaps(_PRIVATE[0]) for vpc_range in vpc_ranges)
        return {"ipFamily": "ipv4", "serviceIpv4Cidr": "172.20.0.0/16" if in_ten else "10.100.0.0/16"}
    try:
        network = ipaddress.IPv4Network(cidr)
    except ValueError:
        raise invalid(f"serviceIpv4Cidr {cidr} is not a CIDR block.") from None
    if not 12 <= network.prefixlen <= 24 or not any(map(network.subnet_of, _PRIVATE)):
        raise invalid(f"serviceIpv4Cidr {cidr} must be a private range between /12 and /24.")
    if any(map(network.overlaps, vpc_ranges)):
        raise invalid(f"serviceIpv4Cidr {cidr} overlaps the VPC.")
    return {"ipFamily": "ipv4", "serviceIpv4Cidr": cidr}


def create_primary_group(call: Call, cluster: Cluster) -> None:
    group = call.ec2.create_security_group(
        f"eks-cluster-sg-{cluster.name}-{secrets.randbelow(10**9)}",
        "EKS created security group applied to ENI that is attached to EKS Control Plane master nodes, "
        "as well as any managed workloads.",
        vpc_id=cluster.network["vpcId"],
    )
    group.arn = call.arn("ec2", f"security-group/{group.id}")
    group.egress_rules.clear()
    ensure_rule(group, Permission("CidrIp", "0.0.0.0/0"), egress=True)
    # AWS does not say whether an IPv6 cluster gets the IPv4 rule too. With both, repeating either is refused.
    if cluster.description["kubernetesNetworkConfig"]["ipFamily"] == "ipv6":
        ensure_rule(group, Permission("CidrIpv6", "::/0"), egress=True)
    cluster.network["clusterSecurityGroupId"] = group.id


def reconcile(call: Call, cluster: Cluster) -> None:
    """What EKS does on creation and at each update: the primary group's self rules and tags, and the interfaces."""
    group = call.ec2.get_security_group_from_id(cluster.network["clusterSecurityGroupId"])
    for egress in (False, True):
        ensure_rule(group, Permission("GroupId", group.id), egress=egress)
    owner_tags = {f"kubernetes.io/cluster/{cluster.name}": "owned", "aws:eks:cluster-name": cluster.name}
    group.add_tags({"Name": group.name, **owner_tags})

    _delete_interfaces(call, cluster)
    group_ids = [group.id, *filter(call.ec2.get_security_group_from_id, cluster.network["securityGroupIds"])]
    by_zone = {subnet.availability_zone: subnet for subnet in find_subnets(call, cluster.network["subnetIds"])}
    for subnet in list(by_zone.values())[:2]:
        interface = call.ec2.create_network_interface(
            subnet, subnet.get_available_subnet_ip(None), group_ids=group_ids, description=f"Amazon EKS {cluster.name}"
        )
        interface.status, interface.requester_managed = "in-use", True


def tear_down(call: Call, cluster: Cluster) -> None:
    _delete_interfaces(call, cluster)
    call.ec2.groups[cluster.network["vpcId"]].pop(cluster.network["clusterSecurityGroupId"], None)


def _delete_interfaces(call: Call, cluster: Cluster) -> None:
    for interface in list(call.ec2.enis.values()):
        if interface.description == f"Amazon EKS {cluster.name}":
            interface.delete()
