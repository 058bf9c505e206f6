"""A regulated account: a boundary on every role, your own keys, FIPS nodes, no OIDC provider, and protection.

The disk key's policy must admit Auto Scaling's service-linked role, and the logs key's CloudWatch Logs.
"""

import pulumi
import pulumi_aws as aws

from pulumi_safe_eks import SafeCluster, SafeVpc
from pulumi_safe_eks.args import IamArgs

config = pulumi.Config()
provider = aws.Provider("govcloud", region="us-gov-west-1", default_tags={"tags": {"Data Class": "restricted"}})
opts = pulumi.ResourceOptions(provider=provider)
iam: IamArgs = {"permissions_boundary": config.require("boundaryArn"), "path": "/platform/", "name_prefix": "reg-"}
logs_key = config.require("logsKeyArn")

network = SafeVpc(
    "network",
    nat="per-zone",
    iam=iam,
    flow_logs={"traffic": "ALL", "retention_days": 365, "key_arn": logs_key},
    opts=opts,
)
cluster = SafeCluster(
    "prod",
    version="1.36",
    vpc_id=network.vpc_id,
    subnet_ids=network.private_subnet_ids,
    admins=[config.require("adminRoleArn")],
    access={"auditors": {"principal_arn": config.require("auditorRoleArn"), "policy": "view", "namespaces": ["apps"]}},
    node_groups={"general": {"instance_types": ["m6i.large"], "os": "bottlerocket", "fips": True, "max_size": 6}},
    network={"egress": "restricted", "network_policies": True},
    iam={**iam, "oidc_provider": False},
    encryption={
        "key_arn": config.require("clusterKeyArn"),
        "disk_key_arn": config.require("diskKeyArn"),
        "logs_key_arn": logs_key,
    },
    logging={"retention_days": 365},
    lifecycle={"protect": True, "support": "standard"},
    opts=opts,
)
pulumi.export("kubeconfig", cluster.kubeconfig)
