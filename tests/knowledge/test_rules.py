import re

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from pulumi_safe_eks.knowledge.flows import CLUSTER_FLOWS, INTERNET
from pulumi_safe_eks.knowledge.ports import ALL_TRAFFIC, Ports
from pulumi_safe_eks.knowledge.rules import NODES, PRIMARY, Rule, describe, merge, rules_for

ranges = st.builds(
    lambda p, a, b: Ports(p, min(a, b), max(a, b)), st.sampled_from(["tcp", "udp"]), *[st.integers(1, 6)] * 2
)
rules = st.builds(
    Rule,
    st.sampled_from("ab"),
    st.sampled_from(["ingress", "egress"]),
    st.sampled_from("ab"),
    ranges | st.just(ALL_TRAFFIC),
    st.tuples(st.sampled_from("xyz")),
)


def packets(some):
    return {
        (rule.group, rule.direction, rule.peer, protocol, port)
        for rule in some
        for protocol in ("tcp", "udp")
        for port in range(8)
        if rule.ports.protocol == "all"
        or (rule.ports.protocol == protocol and rule.ports.first <= port <= rule.ports.last)
    }


@seed(1)
@settings(max_examples=200, deadline=None, database=None)
@given(st.lists(rules, max_size=12))
def test_merging_admits_the_same_packets_with_no_repeat(given_rules):
    merged = merge(given_rules)
    assert packets(merged) == packets(given_rules)
    assert len({rule.name for rule in merged}) == len(merged)
    assert not any(packets([a]) <= packets([b]) for a in merged for b in merged if a is not b)
    assert {rule.name for rule in merged} <= {rule.name for rule in given_rules}
    assert {p for rule in merged for p in rule.purposes} == {p for rule in given_rules for p in rule.purposes}
    assert merge(merged) == merged == merge(reversed(given_rules))


@seed(1)
@settings(max_examples=50, database=None)
@given(st.text() | st.just("a -> 'b' & c" * 30))
def test_any_text_makes_a_description_that_ec2_accepts(text):
    assert re.fullmatch(r"[A-Za-z0-9 ._\-:/()#,@\[\]+=;{}!$*]{0,255}", describe(text))


def test_nothing_that_eks_makes_is_repeated():
    on_primary = [
        rule.name for rule in rules_for([*CLUSTER_FLOWS, INTERNET], [NODES, PRIMARY], "ipv6") if rule.group == PRIMARY
    ]
    assert on_primary == ["primary-to-nodes-all", "primary-from-nodes-all"]
