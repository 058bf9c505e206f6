import pulumi

from pulumi_safe_eks import SafeCluster

config = pulumi.Config()
vpc_id, subnet_ids = config.require("vpcId"), config.require_object("privateSubnetIds")
cluster = SafeCluster(
    "prod",
    version="1.36",
    cluster_name=config.require("clusterName"),
    vpc_id=vpc_id,
    subnet_ids=subnet_ids,
    public_access_cidrs=config.require_object("adminCidrs"),
    admins=config.require_object("adminRoleArns"),
    node_groups={"general": {"instance_types": ["m7i.large"], "max_size": 6}},
    adopt={
        "name": "demo",
        "args": {"version": "1.36", "vpc_id": vpc_id, "private_subnet_ids": subnet_ids},
        "stage": config.require("stage"),
    },
)
pulumi.export("clusterName", cluster.cluster_name)
