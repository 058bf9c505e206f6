"""A dual-stack cluster with EC2 nodes and a Fargate profile."""

import pulumi

from pulumi_safe_eks import SafeCluster, SafeVpc

network = SafeVpc("network", ip_family="ipv6")
cluster = SafeCluster(
    "prod",
    version="1.36",
    ip_family="ipv6",
    vpc_id=network.vpc_id,
    subnet_ids=network.private_subnet_ids,
    public_access_cidrs=pulumi.Config().get_object("adminCidrs"),  # None: the API is private only
    node_groups={"general": {"instance_types": ["m7g.large"], "min_size": 2, "max_size": 6}},
    fargate_profiles={"jobs": {"selectors": [{"namespace": "jobs"}]}},
    webhooks=["istio", 7443],  # omitted: every port in the catalogue
    tags={"team/owner": "platform"},
)
pulumi.export("kubeconfig", cluster.kubeconfig)
