import pulumi
import pulumi_eks as eks

config = pulumi.Config()
cluster = eks.Cluster(
    "demo",
    version="1.36",
    vpc_id=config.require("vpcId"),
    private_subnet_ids=config.require_object("privateSubnetIds"),
)
pulumi.export("clusterName", cluster.eks_cluster.name)
