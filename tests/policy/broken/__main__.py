"""Plain resources. The nodes' group admits nothing from the control plane, and a secret tag key is illegal."""

import pulumi
import pulumi_aws as aws

vpc = aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16", enable_dns_hostnames=True)
subnets = [
    aws.ec2.Subnet(zone, vpc_id=vpc.id, cidr_block=f"10.0.{number}.0/24", availability_zone=f"us-west-2{zone}").id
    for number, zone in enumerate("ab")
]
role = "arn:aws:iam::123456789012:role/made-elsewhere"
cluster = aws.eks.Cluster("demo", role_arn=role, vpc_config={"subnet_ids": subnets, "endpoint_private_access": True})
template = aws.ec2.LaunchTemplate("nodes", vpc_security_group_ids=[aws.ec2.SecurityGroup("nodes", vpc_id=vpc.id).id])
aws.eks.NodeGroup(
    "general",
    cluster_name=cluster.name,
    node_role_arn=role,
    subnet_ids=subnets,
    launch_template={"id": template.id, "version": "1"},
    scaling_config={"desired_size": 2, "min_size": 2, "max_size": 2},
)
aws.ec2.LaunchTemplate(
    "bastion",
    metadata_options={"instance_metadata_tags": "enabled"},
    tag_specifications=[{"resource_type": "instance", "tags": pulumi.Output.secret({"merger/acme": "yes"})}],
)
