"""What AWS has right now. The guards against replacement and against shrinking a node group read it."""

import re
from functools import cached_property

import pulumi_aws as aws
from pulumi import Output

from .outputs import UNKNOWN, peek
from .scope import Account


class LiveCluster:
    def __init__(self, account: Account, cluster_name: str) -> None:
        self._opts, self._name = account.opts, cluster_name
        # Asked now, before this run can have made the cluster.
        self._exists = aws.eks.get_clusters_output(opts=self._opts).apply(
            lambda all_: cluster_name in (all_.names or ())
        )

    async def describe(self) -> aws.eks.GetClusterResult | None:
        if await peek(self._exists) is not True:
            return None
        found: aws.eks.GetClusterResult = await peek(self._cluster)
        return found

    @cached_property
    def _cluster(self) -> Output[aws.eks.GetClusterResult]:
        return aws.eks.get_cluster_output(name=self._name, opts=self._opts)

    @cached_property
    def _node_group_names(self) -> Output[list[str]]:
        return aws.eks.get_node_groups_output(cluster_name=self._name, opts=self._opts).names.apply(list)

    async def node_group(self, name_prefix: str) -> aws.eks.GetNodeGroupResult | None:
        if await peek(self._exists) is not True or (names := await peek(self._node_group_names)) is UNKNOWN:
            return None
        # The provider ends the name with 26 digits that start with the time, so the last is the newest.
        ours = sorted(name for name in names if re.fullmatch(rf"{re.escape(name_prefix)}[0-9a-f]{{26}}", name))
        if not ours:
            return None
        lookup = aws.eks.get_node_group_output(cluster_name=self._name, node_group_name=ours[-1], opts=self._opts)
        found: aws.eks.GetNodeGroupResult = await peek(lookup)
        return found
