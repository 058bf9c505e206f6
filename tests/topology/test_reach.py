"""The evaluator works on ranges. This one sends every packet, and the two must agree."""

import random
from collections import Counter
from ipaddress import ip_network
from itertools import product

from pulumi_safe_eks.knowledge.ports import Ports
from pulumi_safe_eks.topology import (
    Acl,
    AclRule,
    Attachment,
    GroupRule,
    Match,
    Networks,
    Peer,
    Reach,
    Ref,
    SecurityGroup,
    Subnet,
    Verdict,
)
from pulumi_safe_eks.topology.spans import traffic

GROUPS = ("a", "b", "c")
SUBNETS = {
    "x": {"ipv4": "10.0.0.0/29", "ipv6": "2600::/125"},
    "y": {"ipv4": "10.0.0.8/29", "ipv6": "2600::8/125"},
}
CIDRS = (
    "0.0.0.0/0",
    "::/0",
    "0.0.0.0/0",
    "::/0",
    "10.0.0.0/28",
    "2600::/124",
    "10.0.0.0/29",
    "2600::8/125",
    "10.0.0.4/31",
    "10.0.0.6/31",
    "2600::c/127",
    "2600::e/128",
    "10.0.0.0/30",
    "10.1.0.0/16",
)
PORTS = ((1, 65535), (1, 65535), (50, 51), (52, 53), (51, 51), (1024, 65535), (52, 40000), (40001, 65535))
PROTOCOLS = ("-1", "-1", "all", "tcp", "6", "udp", "17", "icmp", "50")
REPLY_PORTS = (32768, 40000, 40001, 60999)  # both sides of the one edge that PORTS has among them


def draw(rng):
    def rule(peers):
        return {
            "way": rng.choice(("ingress", "egress")),
            "protocol": rng.choice(PROTOCOLS),
            "ports": rng.choice(PORTS),
            "peer": rng.choice(peers),
        }

    def acl():
        rules = [
            rule(CIDRS) | {"number": n, "allow": rng.random() < 0.6} for n in rng.sample(range(90), rng.randrange(4))
        ]
        rest = product(("ingress", "egress"), ("0.0.0.0/0", "::/0"))
        ends = [
            {"way": way, "protocol": "-1", "ports": (0, 0), "peer": peer, "number": 100 + n, "allow": True}
            for n, (way, peer) in enumerate(rest)
        ]
        return rules + [end for end in ends if rng.random() < 0.95]

    groups = {name: [rule(CIDRS + GROUPS * 3) for _ in range(rng.randrange(16))] for name in GROUPS}
    return groups, {name: acl() for name in SUBNETS}


def matches(rule, way, protocol, port, address, groups):
    name = {"6": "tcp", "17": "udp"}.get(rule["protocol"], rule["protocol"])
    in_range = name in ("-1", "all") or (name == protocol and rule["ports"][0] <= port <= rule["ports"][1])
    if rule["way"] != way or not in_range:
        return False
    return rule["peer"] in groups if rule["peer"] in GROUPS else address in NETWORKS[rule["peer"]]


NETWORKS = {cidr: ip_network(cidr) for cidr in CIDRS}


def every_packet_arrives(groups, acls, source, target, family, protocol, ports):
    def hosts(end):
        return [(name, host) for name in end.subnets for host in list(ip_network(SUBNETS[name][family]))[4:-1]]

    def group_passes(own, way, port, address, others):
        return any(matches(rule, way, protocol, port, address, others) for name in own for rule in groups[name])

    def acl_passes(subnet, way, port, address):
        ordered = sorted(acls[subnet], key=lambda rule: rule["number"])
        return next((rule["allow"] for rule in ordered if matches(rule, way, protocol, port, address, ())), False)

    for (here, sender), (there, receiver), port in product(hosts(source), hosts(target), ports):
        steps = [
            group_passes(source.groups, "egress", port, receiver, target.groups),
            group_passes(target.groups, "ingress", port, sender, source.groups),
        ]
        if here != there:
            steps += [acl_passes(here, "egress", port, receiver), acl_passes(there, "ingress", port, sender)]
            steps += [acl_passes(there, "egress", reply, sender) for reply in REPLY_PORTS]
            steps += [acl_passes(here, "ingress", reply, receiver) for reply in REPLY_PORTS]
        if not all(steps):
            return False
    return True


def as_networks(groups, acls, hide=lambda: False):
    """`hide` picks rules whose peer is made unknown."""

    def parts(rule):
        peer = Peer(group=rule["peer"]) if rule["peer"] in GROUPS else Peer.of(NETWORKS[rule["peer"]])
        return Match.of(rule["protocol"], *rule["ports"]), Peer() if hide() else peer

    return Networks(
        subnets={
            n: Subnet(Ref(n, n), ipv4=ip_network(c["ipv4"]), ipv6=ip_network(c["ipv6"]), acl=n)
            for n, c in SUBNETS.items()
        },
        groups={
            n: SecurityGroup(Ref(n, n), tuple(GroupRule(r["way"], *parts(r), Ref(n, n)) for r in rules))
            for n, rules in groups.items()
        },
        acls={
            n: Acl(Ref(n, n), tuple(AclRule(r["way"], r["number"], r["allow"], *parts(r)) for r in rules))
            for n, rules in acls.items()
        },
    )


def test_it_agrees_with_sending_every_packet():
    rng, seen = random.Random(1), Counter()
    for trial in range(250):
        groups, acls = draw(rng)
        exact, blurred = Reach(as_networks(groups, acls)), Reach(as_networks(groups, acls, lambda: rng.random() < 0.2))
        for family in ("ipv4", "ipv6"):
            source, target = (
                Attachment(
                    tuple(rng.sample(GROUPS, rng.randint(1, 3))), tuple(rng.sample(sorted(SUBNETS), rng.randint(1, 2)))
                )
                for _ in range(2)
            )
            protocol, (first, last) = rng.choice(("tcp", "udp")), rng.choice(((51, 51), (53, 53), (50, 53)))
            arrives = every_packet_arrives(groups, acls, source, target, family, protocol, range(first, last + 1))
            right, question = (
                Verdict.YES if arrives else Verdict.NO,
                (source, target, family, traffic(Ports(protocol, first, last))),
            )
            assert exact.between(*question).verdict is right, trial
            # What is hidden may cost the answer, but must never turn it.
            verdict = blurred.between(*question).verdict
            assert verdict in (right, Verdict.UNVERIFIED), trial
            seen.update([right, ("blurred", verdict)])
    assert len(seen) == 5
    assert min(seen.values()) > 40
