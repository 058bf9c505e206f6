"""Who reaches whom: every flow that a cluster needs, for one address family."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from ..knowledge import flows
from ..knowledge.flows import Flow, Party
from ..knowledge.ports import IpFamily, tcp
from .answers import YES, Answer, all_of
from .cluster import Cluster, Pool
from .placement import place
from .reach import HTTPS_TRAFFIC, Reach
from .spans import traffic


@dataclass(frozen=True)
class Link:
    source: Pool | Party
    target: Pool | Party
    flow: Flow
    answer: Answer


def who_reaches_whom(reach: Reach, cluster: Cluster, family: IpFamily) -> Iterator[Link]:
    """Kubelets and pods use the cluster's own family, and AWS's services are reached over IPv4.

    The internet is tried on TCP 443. A no is not always a fault: a cluster may be meant to have no internet.
    """
    for pool in cluster.pools:
        here = pool.attachment
        if family == "ipv4":
            yield Link(pool, Party.CONTROL_PLANE, flows.API, reach.api(cluster, here))
            yield Link(pool, Party.AWS, flows.AWS_APIS, all_of(reach.service(here, name) for name in pool.services))
        else:
            answer = reach.between(here, cluster.control_plane, family, HTTPS_TRAFFIC)
            yield Link(pool, Party.CONTROL_PLANE, flows.API, answer)
        yield Link(pool, Party.INTERNET, flows.INTERNET, reach.internet(here, family))
    if family != cluster.pod_family:
        return
    called = [(flows.KUBELETS, pool) for pool in cluster.pools]
    for workload in cluster.workloads:
        for port, pool in product(workload.called_ports or (), place(cluster, workload).pools):
            called.append((flows.webhook_flow(workload.name, tcp(port)), pool))
    for flow, pool in called:
        answer = reach.between(cluster.control_plane, pool.attachment, family, traffic(*flow.ports))
        yield Link(Party.CONTROL_PLANE, pool, flow, answer)
    for source, target, flow in product(cluster.pools, cluster.pools, (flows.METRICS, flows.CLUSTER_DNS, flows.PODS)):
        yield Link(source, target, flow, between_pools(reach, cluster, source, target, flow))


def between_pools(reach: Reach, cluster: Cluster, source: Pool, target: Pool, flow: Flow) -> Answer:
    if source is target and source.max_size == 1:
        return YES  # traffic that stays on one node passes no filter
    return reach.between(source.attachment, target.attachment, cluster.pod_family, traffic(*flow.ports))
