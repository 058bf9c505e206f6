"""What security groups and network ACLs let through, to or from one place."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from ipaddress import ip_network

from ..knowledge.network import RESERVED_RANGES, Network, contains
from ..knowledge.ports import IpFamily
from ..knowledge.rules import Direction
from .answers import Verdict
from .network import Acl, Attachment, GroupRule, Networks, Peer, Subnet
from .spans import EVERYTHING, NOTHING, Spans, addresses, union

GLOBAL_IPV6 = ip_network("2000::/3")
_RESERVED = {version: union(addresses(r) for r in RESERVED_RANGES if r.version == version) for version in (4, 6)}
PUBLIC_ADDRESSES: dict[IpFamily, Spans] = {
    "ipv4": addresses(ip_network("0.0.0.0/0")) - _RESERVED[4],
    "ipv6": addresses(GLOBAL_IPV6) - _RESERVED[6],
}


@dataclass(frozen=True)
class Place:
    """One end of a flow, as a filter at the other end sees it."""

    family: IpFamily
    addresses: Spans | None
    fixed: bool  # it has some of these addresses, where otherwise it needs them all
    within: tuple[Network, ...] = ()  # ranges that hold addresses that we do not know
    fresh: bool = False
    owners: tuple[str, ...] = ()  # its subnet and VPC
    groups: tuple[str, ...] = ()
    possible_groups: tuple[str, ...] = ()
    anonymous: bool = False
    service: str | None = None


def outside(family: IpFamily, service: str | None = None, but: Iterable[Network] = ()) -> Place:
    """Somewhere on the internet, or an AWS service's public addresses. A VPC's own IPv6 range is public too."""
    own = union(addresses(cidr) for cidr in but if f"ipv{cidr.version}" == family)
    return Place(family, PUBLIC_ADDRESSES[family] - own or PUBLIC_ADDRESSES[family], fixed=True, service=service)


def inside(networks: Networks, attachment: Attachment, subnet: Subnet, family: IpFamily) -> Place:
    vpc = networks.vpc_of(subnet)
    cidr = subnet.ipv4 if family == "ipv4" else subnet.ipv6
    return Place(
        family,
        usable_addresses(cidr) if cidr else None,
        attachment.fixed,
        within=tuple(block for block in vpc.cidrs if f"ipv{block.version}" == family),
        fresh=family == "ipv6" and vpc.fresh_ipv6,
        owners=(subnet.ref.id, vpc.ref.id),
        groups=attachment.groups,
        possible_groups=attachment.possible_groups,
        anonymous=any(networks.group(key).anonymous for key in attachment.groups),
    )


def usable_addresses(cidr: Network) -> Spans:
    """AWS keeps a subnet's first four addresses and its last."""
    first, end = addresses(cidr).edges
    return Spans.of(first + 4, end - 2) or addresses(cidr)


@dataclass(frozen=True)
class Passage:
    """The traffic that is proven to pass, and the traffic that may."""

    sure: Spans
    possible: Spans


def through_groups(networks: Networks, attachment: Attachment, direction: Direction, other: Place) -> Passage:
    """The rules of all the groups on an interface add up."""
    groups = [networks.group(key) for key in (*attachment.groups, *attachment.possible_groups)]
    rules: list[tuple[GroupRule, bool]] = [
        (rule, rule.certain and rule.match.is_known and index < len(attachment.groups))
        for index, group in enumerate(groups)
        for rule in group.rules
        if rule.direction == direction
    ]
    unseen = NOTHING if groups and all(group.complete for group in groups) else EVERYTHING
    passages = []
    for address in _samples(other, (rule.peer for rule, _ in rules)):
        sure, possible = NOTHING, unseen
        for rule, certain in rules:
            if (covered := covers(rule.peer, other, address)) is not Verdict.NO:
                possible |= rule.match.traffic
                if certain and covered is Verdict.YES:
                    sure |= rule.match.traffic
        passages.append(Passage(sure, possible))
    return _for_all_addresses(passages, other)


def through_acl(acl: Acl | None, direction: Direction, other: Place) -> Passage:
    """The lowest-numbered rule that matches decides, and what none matches is dropped."""
    if acl is None or not acl.complete:
        return Passage(NOTHING, EVERYTHING)
    rules = sorted((rule for rule in acl.rules if rule.direction == direction), key=lambda rule: rule.number or 0)
    passages = []
    for address in _samples(other, (rule.peer for rule in rules)):
        sure = possible = denied = perhaps_denied = NOTHING
        for rule in rules:
            if (covered := covers(rule.peer, other, address)) is Verdict.NO:
                continue
            certain = covered is Verdict.YES and rule.certain and rule.match.is_known and rule.number is not None
            if rule.allow is not False:
                possible |= rule.match.traffic - denied
                sure |= rule.match.traffic - perhaps_denied if certain and rule.allow else NOTHING
            if rule.allow is not True:
                perhaps_denied |= rule.match.traffic
                denied |= rule.match.traffic if certain and rule.allow is False else NOTHING
        passages.append(Passage(sure, possible))
    return _for_all_addresses(passages, other)


def covers(peer: Peer, place: Place, address: int | None) -> Verdict:
    if peer.group:
        if peer.group in place.groups:
            return Verdict.YES
        return Verdict.UNVERIFIED if place.anonymous or peer.group in place.possible_groups else Verdict.NO
    if peer.family not in (None, place.family):
        return Verdict.NO
    if peer.service:
        return Verdict.YES if peer.service == place.service else Verdict.NO
    if peer.range_of:
        return Verdict.YES if peer.range_of in place.owners else Verdict.NO
    if peer.cidr is None:
        return Verdict.UNVERIFIED
    if address is not None:
        return Verdict.YES if address in addresses(peer.cidr) else Verdict.NO
    bounds = (GLOBAL_IPV6,) if place.fresh else place.within
    if peer.is_anywhere or (bounds and all(contains(peer.cidr, block) for block in bounds)):
        return Verdict.YES
    if place.fresh or (bounds and not any(peer.cidr.overlaps(block) for block in bounds)):
        return Verdict.NO
    return Verdict.UNVERIFIED


def _samples(place: Place, peers: Iterable[Peer]) -> Sequence[int | None]:
    """One address from each stretch of the place that all the rules treat alike."""
    if place.addresses is None:
        return [None]
    edges = {edge for p in peers if p.cidr and p.family == place.family for edge in addresses(p.cidr).edges}
    starts = place.addresses.edges[::2]
    stretches = {}
    ordered = sorted(edges)
    for address in sorted({*starts, *(edge for edge in edges if edge in place.addresses)}):
        stretches[bisect_right(ordered, address)] = address
    return list(stretches.values())


def _for_all_addresses(passages: list[Passage], place: Place) -> Passage:
    join = Spans.__or__ if place.fixed else Spans.__and__
    return Passage(reduce(Spans.__and__, (p.sure for p in passages)), reduce(join, (p.possible for p in passages)))
