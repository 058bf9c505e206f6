"""A stock eks.Cluster with default nodes, in one of three shapes that deploy green and do not work."""

import json

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks

from pulumi_safe_eks import SafeVpc, harden

config = pulumi.Config()
case = config.require("case")
family = "ipv6" if case == "ipv6" else "ipv4"


def role(name, service, policies):
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": service}}
    made = aws.iam.Role(name, assume_role_policy=json.dumps({"Version": "2012-10-17", "Statement": [trust]}))
    for policy in policies:
        aws.iam.RolePolicyAttachment(f"{name}-{policy}", role=made.name, policy_arn=f"arn:aws:iam::aws:policy/{policy}")
    return made


network = SafeVpc("network", ip_family=family, zones=2, flow_logs=False)
cluster = eks.Cluster(
    "demo",
    version="1.36",
    ip_family=family,
    vpc_id=network.vpc_id,
    private_subnet_ids=network.private_subnet_ids,
    node_associate_public_ip_address=False,
    authentication_mode=eks.AuthenticationMode.API,
)
if case == "managed":
    policies = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"]
    eks.ManagedNodeGroup("managed", cluster=cluster, node_role=role("managed", "ec2.amazonaws.com", policies))
if case == "fargate":
    pods = role("pods", "eks-fargate-pods.amazonaws.com", ["AmazonEKSFargatePodExecutionRolePolicy"])
    aws.eks.FargateProfile(
        "jobs",
        cluster_name=cluster.eks_cluster.name,
        pod_execution_role_arn=pods.arn,
        subnet_ids=network.private_subnet_ids,
        selectors=[{"namespace": "jobs"}],
    )
if (stated := config.get_object("harden")) is not None:
    harden("demo", cluster, **{"ip_family": family, **stated})
