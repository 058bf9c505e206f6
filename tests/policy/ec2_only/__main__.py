"""An IPv4 cluster with nothing but a node group."""

from pulumi_safe_eks import SafeCluster, SafeVpc

network = SafeVpc("network")
SafeCluster(
    "prod",
    version="1.36",
    vpc_id=network.vpc_id,
    subnet_ids=network.private_subnet_ids,
    node_groups={"general": {"instance_types": ["m7i.large"], "min_size": 2, "max_size": 6}},
)
