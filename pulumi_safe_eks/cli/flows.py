"""Who reaches whom, folded into one answer for each pair, for the matrix and the picture."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum

from ..checks.check import listed
from ..knowledge import flows
from ..knowledge.flows import Party
from ..knowledge.ports import IpFamily
from ..knowledge.rules import families_of
from ..topology import Cluster, Link, Pool, Reach, Topology, Verdict, who_reaches_whom
from ..topology.spans import EVERYTHING

End = Party | int  # a number is an index into the cluster's `pools`


class State(Enum):
    OPEN = "yes"
    BLOCKED = "NO"
    PARTLY = "some"  # what the cluster itself needs passes, but not all pod traffic
    CLOSED = "no"  # the internet, which a cluster may be meant to lack
    UNVERIFIED = "?"


@dataclass(frozen=True)
class Cell:
    state: State
    flows: tuple[str, ...]  # the names of those that decide the state


@dataclass(frozen=True)
class ClusterFlows:
    name: str
    pools: tuple[str, ...]  # pools that are wired alike share one entry
    cells: dict[IpFamily, dict[tuple[End, End], Cell]]


def flows_of(topology: Topology) -> Iterator[ClusterFlows]:
    reach = Reach(topology.networks)
    for cluster in topology.clusters:
        alike: dict[object, list[Pool]] = defaultdict(list)
        for pool in cluster.pools:
            alike[pool.kind, replace(pool.attachment, subnets=tuple(sorted(pool.attachment.subnets)))].append(pool)
        numbers = {id(pool): number for number, pools in enumerate(alike.values()) for pool in pools}
        labels = tuple(listed([first, *(pool.ref for pool in rest)], most=2) for first, *rest in alike.values())
        cells = {family: _cells(reach, cluster, family, numbers) for family in families_of(cluster.pod_family)}
        yield ClusterFlows(cluster.ref.name, labels, cells)


def _cells(reach: Reach, cluster: Cluster, family: IpFamily, numbers: dict[int, int]) -> dict[tuple[End, End], Cell]:
    def end(party: Pool | Party) -> End:
        return party if isinstance(party, Party) else numbers[id(party)]

    links: dict[tuple[End, End], list[Link]] = defaultdict(list)
    for link in who_reaches_whom(reach, cluster, family):
        links[end(link.source), end(link.target)].append(link)
    return {pair: _cell(between) for pair, between in links.items()}


def _cell(links: list[Link]) -> Cell:
    states = [_state(link) for link in links]
    gravest = next(s for s in (State.BLOCKED, State.PARTLY, State.CLOSED, State.UNVERIFIED, State.OPEN) if s in states)
    names = (link.flow.name for link, state in zip(links, states, strict=True) if state is gravest)
    return Cell(gravest, tuple(dict.fromkeys(names)))


def _state(link: Link) -> State:
    if link.answer.verdict is not Verdict.NO:
        return State.OPEN if link.answer.is_yes else State.UNVERIFIED
    if link.flow is flows.INTERNET:
        return State.CLOSED
    return State.PARTLY if link.flow is flows.PODS and link.answer.closed != EVERYTHING else State.BLOCKED
