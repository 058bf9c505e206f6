"""The quickstart's resources without the library: the yardstick for its preview time. Not a program to copy."""

import json
from ipaddress import ip_network
from typing import Any

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks

tags = {"team/owner": "platform"}


def role(name: str, principal: Any, *policies: str, inline: list[str] | None = None) -> aws.iam.Role:
    trust = {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}
    made = aws.iam.Role(name, assume_role_policy=pulumi.Output.json_dumps({"Statement": [trust]}), tags=tags)
    for policy in policies:
        aws.iam.RolePolicyAttachment(f"{name}-{policy}", role=made.name, policy_arn=f"arn:aws:iam::aws:policy/{policy}")
    if inline:
        document = {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": inline, "Resource": "*"}]}
        aws.iam.RolePolicy(name, role=made.name, policy=json.dumps(document))
    return made


vpc = aws.ec2.Vpc("vpc", cidr_block="10.0.0.0/16", assign_generated_ipv6_cidr_block=True, enable_dns_hostnames=True)
aws.ec2.DefaultSecurityGroup("default", vpc_id=vpc.id)
gateway = aws.ec2.InternetGateway("internet", vpc_id=vpc.id)
egress_only = aws.ec2.EgressOnlyInternetGateway("egress-only", vpc_id=vpc.id)
zones = aws.get_availability_zones().names[:3]


def subnet(number: int, table: aws.ec2.RouteTable) -> pulumi.Output[str]:
    made = aws.ec2.Subnet(
        f"subnet-{number}",
        vpc_id=vpc.id,
        availability_zone=zones[number % 3],
        cidr_block=f"10.0.{number * 32}.0/19",
        ipv6_cidr_block=vpc.ipv6_cidr_block.apply(lambda cidr: str(list(ip_network(cidr).subnets(8))[number])),
        assign_ipv6_address_on_creation=True,
    )
    aws.ec2.RouteTableAssociation(f"subnet-{number}", subnet_id=made.id, route_table_id=table.id)
    return made.id


def route_table(name: str, ipv4: dict[str, Any], ipv6: dict[str, Any]) -> aws.ec2.RouteTable:
    table = aws.ec2.RouteTable(name, vpc_id=vpc.id)
    aws.ec2.Route(f"{name}-ipv4", route_table_id=table.id, destination_cidr_block="0.0.0.0/0", **ipv4)
    aws.ec2.Route(f"{name}-ipv6", route_table_id=table.id, destination_ipv6_cidr_block="::/0", **ipv6)
    return table


public_table = route_table("public", {"gateway_id": gateway.id}, {"gateway_id": gateway.id})
public = [subnet(number, public_table) for number in range(3)]
nat = aws.ec2.NatGateway("nat", allocation_id=aws.ec2.Eip("nat", domain="vpc").id, subnet_id=public[0])
private = [
    subnet(n, route_table(f"private-{n}", {"nat_gateway_id": nat.id}, {"egress_only_gateway_id": egress_only.id}))
    for n in range(3, 6)
]
aws.ec2.FlowLog(
    "flow-logs",
    vpc_id=vpc.id,
    traffic_type="REJECT",
    log_destination=aws.cloudwatch.LogGroup("flow-logs", retention_in_days=90).arn,
    iam_role_arn=role("flow-logs", {"Service": "vpc-flow-logs.amazonaws.com"}, inline=["logs:PutLogEvents"]).arn,
)


def no_creator_admin(args: pulumi.ResourceTransformArgs) -> pulumi.ResourceTransformResult | None:
    """pulumi-eks has no argument for it, so this is the only way to the same cluster."""
    if args.type_ != "aws:eks/cluster:Cluster":
        return None
    access = {"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": False}
    return pulumi.ResourceTransformResult({**args.props, "accessConfig": access}, args.opts)


api, nodes = (aws.ec2.SecurityGroup(name, vpc_id=vpc.id, tags=tags) for name in ("api", "nodes"))
logs = aws.cloudwatch.LogGroup("logs", name="/aws/eks/prod/cluster", retention_in_days=90, tags=tags)
wrapped = eks.Cluster(
    "prod",
    name="prod",
    version="1.36",
    ip_family="ipv6",
    vpc_id=vpc.id,
    private_subnet_ids=private,
    cluster_security_group=api,
    service_role=role("cluster", {"Service": "eks.amazonaws.com"}, "AmazonEKSClusterPolicy", inline=["kms:Decrypt"]),
    authentication_mode=eks.AuthenticationMode.API,
    encryption_config_key_arn=aws.kms.Key("key", enable_key_rotation=True, tags=tags).arn,
    skip_default_node_group=True,
    skip_default_security_groups=True,
    create_instance_role=False,
    use_default_vpc_cni=True,
    kube_proxy_addon_options={"enabled": False},
    coredns_addon_options={"enabled": False},
    tags=tags,
    opts=pulumi.ResourceOptions(depends_on=[logs], transforms=[no_creator_admin]),
)
cluster = wrapped.eks_cluster
primary = cluster.vpc_config.cluster_security_group_id
rules: list[pulumi.Resource] = []


def rule(kind: Any, group: pulumi.Input[str], port: int | None = None, **peer: Any) -> None:
    ports = {"ip_protocol": "tcp", "from_port": port, "to_port": port} if port else {"ip_protocol": "-1"}
    rules.append(kind(f"rule-{len(rules)}", security_group_id=group, tags=tags, **ports, **peer))


ingress, egress = aws.vpc.SecurityGroupIngressRule, aws.vpc.SecurityGroupEgressRule
for port in (443, 7443, 10250, 10251, 15017):
    rule(ingress, nodes.id, port, referenced_security_group_id=api.id)
rule(egress, api.id, referenced_security_group_id=nodes.id)
rule(ingress, api.id, 443, referenced_security_group_id=nodes.id)
rule(egress, nodes.id, 443, referenced_security_group_id=api.id)
for one, other in ((nodes.id, nodes.id), (nodes.id, primary), (primary, nodes.id)):
    rule(ingress, one, referenced_security_group_id=other)
    rule(egress, one, referenced_security_group_id=other)
rule(egress, nodes.id, cidr_ipv4="0.0.0.0/0")
rule(egress, nodes.id, cidr_ipv6="::/0")

deployer = aws.iam.get_session_context_output(arn=aws.get_caller_identity_output().arn).issuer_arn
aws.eks.AccessPolicyAssociation(
    "admin",
    cluster_name=cluster.name,
    principal_arn=aws.eks.AccessEntry("admin", cluster_name=cluster.name, principal_arn=deployer).principal_arn,
    policy_arn="arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy",
    access_scope={"type": "cluster"},
)
oidc = aws.iam.OpenIdConnectProvider("oidc", url=wrapped.oidc_provider_url, client_id_lists=["sts.amazonaws.com"])


def addon(name: str, after: list[pulumi.Resource], **more: Any) -> pulumi.Resource:
    version = aws.eks.get_addon_version_output(name, "1.36").version
    opts = pulumi.ResourceOptions(depends_on=after)
    return aws.eks.Addon(name, cluster_name=cluster.name, addon_name=name, addon_version=version, opts=opts, **more)


cni_role = role("cni", {"Federated": oidc.arn}, inline=["ec2:AssignIpv6Addresses"])
daemons = [addon("vpc-cni", [], service_account_role_arn=cni_role.arn)]
daemons += [addon("kube-proxy", []), addon("eks-pod-identity-agent", [])]
template = aws.ec2.LaunchTemplate(
    "general",
    metadata_options={"http_tokens": "required", "instance_metadata_tags": "disabled"},
    network_interfaces=[{"security_groups": [nodes.id]}],
    block_device_mappings=[{"device_name": "/dev/xvda", "ebs": {"encrypted": "true", "volume_type": "gp3"}}],
    tag_specifications=[{"resource_type": kind, "tags": tags} for kind in ("instance", "volume", "network-interface")],
)
node_policies = ("AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly")
group = aws.eks.NodeGroup(
    "general",
    cluster_name=cluster.name,
    node_role_arn=role("node", {"Service": "ec2.amazonaws.com"}, *node_policies).arn,
    subnet_ids=private,
    instance_types=["m7g.large"],
    ami_type="AL2023_ARM_64_STANDARD",
    launch_template={"id": template.id, "version": template.latest_version.apply(str)},
    scaling_config={"min_size": 2, "max_size": 6, "desired_size": 2},
    opts=pulumi.ResourceOptions(depends_on=[*daemons, *rules]),
)
pods = role("fargate", {"Service": "eks-fargate-pods.amazonaws.com"}, "AmazonEKSFargatePodExecutionRolePolicy")
aws.eks.FargateProfile(
    "jobs",
    cluster_name=cluster.name,
    pod_execution_role_arn=pods.arn,
    subnet_ids=private,
    selectors=[{"namespace": "jobs"}],
)
addon("coredns", [group])
addon("metrics-server", [group])
pulumi.export("kubeconfig", wrapped.kubeconfig_json)
