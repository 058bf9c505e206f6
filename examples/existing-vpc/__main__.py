"""An IPv4 cluster in a VPC that someone else made, with a private API that a VPN can reach."""

import pulumi

from pulumi_safe_eks import SafeCluster

config = pulumi.Config()
cluster = SafeCluster(
    "prod",
    version=config.get("version") or "1.36",
    vpc_id=config.require("vpcId"),
    subnet_ids=config.require_object("privateSubnetIds"),
    network={"private_access": {"vpn": {"cidr": config.get("vpnCidr") or "10.200.0.0/16"}}},
    node_groups={"general": {"instance_types": ["m7i.large"], "min_size": 2, "max_size": 6}},
    addons={"aws-ebs-csi-driver": True, "cert-manager": True},
)
pulumi.export("kubeconfig", cluster.kubeconfig)
