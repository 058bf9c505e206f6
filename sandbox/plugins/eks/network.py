"""Security groups and their rules, and the choice of subnets for compute."""

import ipaddress
from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from sandbox.plugins.eks.component import Component, merged

_INTERNET = {"type": "egress", "cidr_blocks": ["0.0.0.0/0"]}
_PRIVATE_RANGES = [ipaddress.IPv4Network(cidr) for cidr in ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")]


def create_cluster_group(owner: Component, vpc_id: Any, *tags: Any) -> aws.ec2.SecurityGroup:
    group = _group(owner, "eksClusterSecurityGroup", vpc_id, *tags)
    _rule(owner, "eksClusterInternetEgressRule", group.id, "Allow internet access.", None, **_INTERNET)
    return group


def create_node_group_security(
    owner: Component, vpc_id: Any, cluster_group_id: Any, cluster_name: pulumi.Output[str], tags: Any
) -> tuple[aws.ec2.SecurityGroup, aws.ec2.SecurityGroupRule]:
    """Returns the nodes' group, and the rule that lets them reach the API."""
    owned = cluster_name.apply(lambda name: {f"kubernetes.io/cluster/{name}": "owned"})
    group = _group(owner, "nodeSecurityGroup", vpc_id, owned, tags)
    _rule(owner, "eksNodeIngressRule", group.id, "Allow nodes to communicate with each other", None, self=True)
    _rule(owner, "eksNodeInternetEgressRule", group.id, "Allow internet access.", None, **_INTERNET)
    _rule(
        owner,
        "eksNodeClusterIngressRule",
        group.id,
        "Allow worker Kubelets and pods to receive communication from the cluster control plane",
        (1025, 65535),
        source_security_group_id=cluster_group_id,
    )
    _rule(
        owner,
        "eksExtApiServerClusterIngressRule",
        group.id,
        "Allow pods running extension API servers on port 443 to receive communication from cluster control plane",
        (443, 443),
        source_security_group_id=cluster_group_id,
    )
    return group, _rule(
        owner,
        "eksClusterIngressRule",
        cluster_group_id,
        "Allow pods to communicate with the cluster API Server",
        (443, 443),
        source_security_group_id=group.id,
    )


def _group(owner: Component, suffix: str, vpc_id: Any, *tags: Any) -> aws.ec2.SecurityGroup:
    name = f"{owner.label}-{suffix}"
    return aws.ec2.SecurityGroup(
        name, vpc_id=vpc_id, revoke_rules_on_delete=True, tags=merged({"Name": name}, *tags), opts=owner.child()
    )


def _rule(
    owner: Component, suffix: str, group_id: Any, description: str, tcp: tuple[int, int] | None, **peer: Any
) -> aws.ec2.SecurityGroupRule:
    """A rule for a range of TCP ports or, without one, for all traffic."""
    first, last = tcp or (0, 0)
    return aws.ec2.SecurityGroupRule(
        f"{owner.label}-{suffix}",
        security_group_id=group_id,
        description=description,
        protocol="tcp" if tcp else "-1",
        from_port=first,
        to_port=last,
        opts=owner.child(),
        **{"type": "ingress", **peer},
    )


def worker_subnets(owner: Component, subnet_ids: Sequence[str]) -> list[str]:
    """The private ones among the subnets, or all of them if there is none."""
    return [subnet for subnet in subnet_ids if not _is_public(owner, subnet)] or list(subnet_ids)


def _is_public(owner: Component, subnet_id: str) -> bool:
    options = owner.invoke_options
    vpc_id = aws.ec2.get_subnet(id=subnet_id, opts=options).vpc_id

    def tables(name: str, value: str) -> Sequence[str]:
        return aws.ec2.get_route_tables(vpc_id=vpc_id, filters=[{"name": name, "values": [value]}], opts=options).ids

    table_id = (tables("association.subnet-id", subnet_id) or tables("association.main", "true"))[0]
    routes = aws.ec2.get_route_table(route_table_id=table_id, opts=options).routes
    return any(route.gateway_id and not _is_private(route.cidr_block) for route in routes)


def _is_private(cidr: str) -> bool:
    return bool(cidr) and any(ipaddress.IPv4Network(cidr).subnet_of(private) for private in _PRIVATE_RANGES)
