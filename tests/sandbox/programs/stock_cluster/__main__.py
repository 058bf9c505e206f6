"""A stock eks.Cluster. The config has its further arguments in `cluster`, and a managed group's in `managed`."""

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks

config = pulumi.Config()
arguments = config.require_object("cluster")
ipv6 = arguments.get("ip_family") == "ipv6"

vpc = aws.ec2.Vpc(
    "vpc", cidr_block="10.0.0.0/16", enable_dns_hostnames=True, assign_generated_ipv6_cidr_block=ipv6 or None
)
subnets = [
    aws.ec2.Subnet(
        f"private-{zone}",
        vpc_id=vpc.id,
        availability_zone=f"{aws.config.region}{zone}",
        cidr_block=f"10.0.{index}.0/24",
        ipv6_cidr_block=vpc.ipv6_cidr_block.apply(lambda cidr, i=index: cidr.replace("0::/56", f"{i}::/64"))
        if ipv6
        else None,
        assign_ipv6_address_on_creation=ipv6,
    )
    for index, zone in enumerate("ab")
]
subnet_ids = [subnet.id for subnet in subnets]
cluster = eks.Cluster("demo", version="1.35", vpc_id=vpc.id, private_subnet_ids=subnet_ids, **arguments)

if (managed := config.get_object("managed")) is not None:
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "ec2.amazonaws.com"}}
    role = aws.iam.Role("managed", assume_role_policy={"Version": "2012-10-17", "Statement": [trust]})
    eks.ManagedNodeGroup(
        "managed", cluster=cluster, node_role=role, instance_types=["m6i.large"], subnet_ids=subnet_ids, **managed
    )

aws.ec2.SecurityGroup("afterwards", vpc_id=cluster.eks_cluster.vpc_config.vpc_id)
pulumi.export("kubeconfig", cluster.get_kubeconfig(role_arn="arn:aws:iam::123456789012:role/admin"))
