"""EKS launches and runs the nodes."""

import pulumi

from pulumi_safe_eks import SafeCluster, SafeVpc

network = SafeVpc("network")
cluster = SafeCluster(
    "prod",
    version="1.36",
    vpc_id=network.vpc_id,
    subnet_ids=network.private_subnet_ids,
    public_access_cidrs=pulumi.Config().get_object("adminCidrs"),
    auto_mode=True,
    lifecycle={"zonal_shift": True},
)
pulumi.export("kubeconfig", cluster.kubeconfig)
