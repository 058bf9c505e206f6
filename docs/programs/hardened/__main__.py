import pulumi
import pulumi_eks as eks

from pulumi_safe_eks import harden

config = pulumi.Config()
cluster = eks.Cluster(
    "demo",
    ip_family="ipv6",
    vpc_id=config.require("vpcId"),
    private_subnet_ids=config.require_object("privateSubnetIds"),
    coredns_addon_options={"enabled": False},
)
harden("demo", cluster, ip_family="ipv6", install_coredns=True)
