"""For the demo: a stock IPv6 cluster. It would deploy, and its pods could reach neither the API nor the internet."""

import pulumi_eks as eks

from pulumi_safe_eks import SafeVpc

network = SafeVpc("network", ip_family="ipv6")
eks.Cluster(
    "stock",
    version="1.36",
    ip_family="ipv6",
    vpc_id=network.vpc_id,
    private_subnet_ids=network.private_subnet_ids,
    node_associate_public_ip_address=False,
)
