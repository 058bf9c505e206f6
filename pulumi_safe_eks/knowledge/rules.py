"""Turns flows into the security group rules that carry them, on both sides and with no repeats."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, product
from typing import Literal

from .flows import Flow, Party
from .limits import RULE_DESCRIPTION_LENGTH
from .ports import ALL_TRAFFIC, IpFamily, Ports

# Groups and peers go by role, not id. These words end up in resource names, so they can never change.
CONTROL_PLANE = "control-plane"
NODES = "nodes"
PRIMARY = "primary"  # made by EKS; carried by the control plane, Fargate pods and Auto Mode nodes
ANYWHERE: dict[IpFamily, str] = {"ipv4": "internet-ipv4", "ipv6": "internet-ipv6"}
ANY_ADDRESS: dict[IpFamily, str] = {"ipv4": "0.0.0.0/0", "ipv6": "::/0"}

Direction = Literal["ingress", "egress"]


@dataclass(frozen=True, order=True)
class Rule:
    group: str
    direction: Direction
    peer: str
    ports: Ports
    purposes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """Says what the rule admits, so that no other input can rename it."""
        ports = {"all": "all", "tcp": self.ports.span, "udp": f"udp-{self.ports.span}"}[self.ports.protocol]
        return f"{self.group}-{'from' if self.direction == 'ingress' else 'to'}-{self.peer}-{ports}"

    @property
    def description(self) -> str:
        return describe(", ".join(self.purposes))


def describe(text: str) -> str:
    """The text in the characters and length that EC2 accepts on any kind of rule."""
    return re.sub(r"[^A-Za-z0-9 ._\-:/()#,@\[\]+=;{}!$*]", "_", text)[:RULE_DESCRIPTION_LENGTH]


def families_of(ip_family: IpFamily) -> tuple[IpFamily, ...]:
    """The address families that a cluster's nodes use."""
    return ("ipv4", "ipv6") if ip_family == "ipv6" else ("ipv4",)


def rules_for(flows: Iterable[Flow], compute_groups: Collection[str], ip_family: IpFamily) -> list[Rule]:
    """The fewest rules that carry the flows, given the groups that compute carries."""
    return merge(rule for flow in flows for rule in _sides(flow, compute_groups, ip_family))


def _sides(flow: Flow, compute_groups: Collection[str], ip_family: IpFamily) -> Iterator[Rule]:
    outside = [ANYWHERE[family] for family in families_of(ip_family)]
    ends = {Party.CONTROL_PLANE: [CONTROL_PLANE], Party.COMPUTE: list(compute_groups)}
    for source, target, ports in product(ends[flow.source], ends.get(flow.target, outside), flow.ports):
        if _opened_by_eks(source, target):
            continue
        # The nodes' ingress is what narrows the control plane, so its egress need not repeat every port.
        if source == CONTROL_PLANE:
            yield Rule(source, "egress", target, ALL_TRAFFIC, ("kubelets and webhooks",))
        else:
            yield Rule(source, "egress", target, ports, (flow.name,))
        if target not in outside:
            yield Rule(target, "ingress", source, ports, (flow.name,))


def _opened_by_eks(source: str, target: str) -> bool:
    """EKS opens the primary group to itself and to the internet, and the control plane carries that group."""
    carriers = (PRIMARY, CONTROL_PLANE)
    return source in carriers and (target in carriers or target in ANYWHERE.values())


def merge(rules: Iterable[Rule]) -> list[Rule]:
    """Drops each rule that another for the same peer covers, and hands its purposes to that one.

    Neighbouring ports are never joined into a range: adding a port would then delete a rule that is in use.
    """
    merged: list[Rule] = []
    for _, same_peer in groupby(sorted(rules), key=lambda rule: (rule.group, rule.direction, rule.peer)):
        rivals = list(same_peer)
        by_ports = {rule.ports: rule for rule in rivals}
        for ports, rule in by_ports.items():
            if not any(other != ports and other.covers(ports) for other in by_ports):
                purposes = {purpose for rival in rivals if ports.covers(rival.ports) for purpose in rival.purposes}
                merged.append(replace(rule, purposes=tuple(sorted(purposes))))
    return merged
