import pulumi
import pulumi_eks as eks

from pulumi_safe_eks import transforms

# For the whole stack:
pulumi.runtime.register_resource_transform(transforms.sanitize_instance_tags())

config = pulumi.Config()
cluster = eks.Cluster(
    "demo",
    version="1.36",
    vpc_id=config.require("vpcId"),
    private_subnet_ids=config.require_object("privateSubnetIds"),
    # For one resource and its children:
    opts=pulumi.ResourceOptions(
        transforms=[transforms.private_endpoint(), transforms.secure_metadata(), transforms.encrypt_disks()]
    ),
)
pulumi.export("clusterName", cluster.eks_cluster.name)
