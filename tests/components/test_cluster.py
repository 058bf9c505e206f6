import json
import re

import pulumi
import pulumi_aws as aws
import pytest

from pulumi_safe_eks import SafeNodeGroup, SafeWorkloadIdentity
from tests.components.mocked import JOBS, KEY, deploy, errors, names, policies, trust

CLUSTER = "aws:eks/cluster:Cluster"
ROLE = "arn:aws:iam::123456789012:role"


@pytest.fixture(scope="module")
def default():
    return deploy(
        webhooks=None, tags={"team/owner": "x"}, node_groups={"general": {}, "more": {}}, fargate_profiles=JOBS
    )


def control_plane_ports(stack):
    prefix = "prod-nodes-from-control-plane-"
    return {name.removeprefix(prefix) for name in names(stack, "SecurityGroupIngressRule") if name.startswith(prefix)}


def test_secure_without_being_asked(default):
    cluster = default.one(CLUSTER)
    assert cluster.inputs["name"] == "prod-dev"
    assert cluster.inputs["accessConfig"] == {
        "authenticationMode": "API",
        "bootstrapClusterCreatorAdminPermissions": False,
    }
    assert cluster.inputs["vpcConfig"].items() >= {"endpointPrivateAccess": True, "endpointPublicAccess": False}.items()
    assert len(cluster.inputs["enabledClusterLogTypes"]) == 5
    key, logs = default.one("Key"), default.one("LogGroup")
    assert key.inputs["enableKeyRotation"]
    assert cluster.inputs["encryptionConfig"]["provider"]["keyArn"] == key.outputs["arn"]
    assert (logs.inputs["name"], logs.inputs["retentionInDays"]) == ("/aws/eks/prod-dev/cluster", 90)
    assert default.waits_for(cluster, logs)
    assert policies(default, "prod-general-node") == {"AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"}
    assert policies(default, "prod-vpc-cni") == {"AmazonEKS_CNI_Policy"}
    assert (
        "system:serviceaccount:kube-system:aws-node"
        in trust(default, "prod-vpc-cni")["Condition"]["StringEquals"].values()
    )
    assert not [r for r in default.resources if "kubernetes" in r.type]
    assert errors(default) == []


def test_daemons_come_before_nodes_and_deployments_after(default):
    nodes = default.one("NodeGroup", "prod-general")
    for name in ("vpc-cni", "kube-proxy", "eks-pod-identity-agent"):
        assert default.waits_for(nodes, default.one("Addon", f"prod-{name}"))
    for name in ("coredns", "metrics-server"):
        assert default.waits_for(default.one("Addon", f"prod-{name}"), nodes)
    way_in = default.all("SecurityGroupIngressRule") + default.all("SecurityGroupEgressRule") + default.all("Route")
    assert all(default.waits_for(nodes, resource) for resource in way_in)


def test_only_instances_get_renamed_keys_and_each_rename_is_logged_once(default):
    assert default.messages == ["Tag key 'team/owner' is 'team_owner' on instances."]
    assert default.one("LaunchTemplate", "prod-more").inputs["tagSpecifications"][0]["tags"] == {
        "Name": "prod-more",
        "team_owner": "x",
    }
    tagged = [r for r in default.resources if "SafeCluster$" in r.urn and "tags" in r.inputs]
    assert len(tagged) > 30
    assert all(r.inputs["tags"]["team/owner"] == "x" for r in tagged)


def test_sanitizing_can_be_turned_off_and_provider_defaults_reach_instances():
    defaults = {"lookups": {"aws:index/getDefaultTags:getDefaultTags": {"tags": {"a/b": "old", "cost": "7"}}}}
    stack = deploy(tags={"a/b": "new"}, tag_options={"sanitize_keys": False}, mocks=defaults)
    assert stack.one("LaunchTemplate").inputs["tagSpecifications"][0]["tags"] == {
        "Name": "prod-general",
        "a/b": "new",
        "cost": "7",
    }


@pytest.mark.parametrize(
    ("args", "ports"),
    [
        ({"webhooks": ["istio", 7443]}, {"443", "10250", "10251", "15017", "7443"}),
        ({"webhooks": "all"}, {"443", "1025-65535"}),
        (
            {"addons": {"metrics-server": False, "cert-manager": True, "acme": {"ports": [81]}}},
            {"443", "10250", "10260", "81"},
        ),
    ],
)
def test_webhook_ports(args, ports):
    assert control_plane_ports(deploy(**args)) == ports


def test_fargate_only_runs_our_pods_there_one_profile_at_a_time():
    stack = deploy(
        name="eks", node_groups=None, fargate_profiles=JOBS, addons={"cert-manager": True}, iam={"path": "/x/"}
    )
    jobs, certificates, system = stack.all("FargateProfile")
    assert [p.inputs["selectors"][0]["namespace"] for p in (jobs, certificates, system)] == [
        "jobs",
        "cert-manager",
        "kube-system",
    ]
    assert stack.waits_for(certificates, jobs)
    assert stack.waits_for(system, certificates)
    assert stack.waits_for(stack.one("Addon", "eks-coredns"), system)
    assert not jobs.outputs["fargateProfileName"].startswith("eks-")
    assert names(stack, "Addon") == {"eks-coredns", "eks-metrics-server", "eks-cert-manager"}
    assert stack.one("Role", "eks-fargate").inputs["path"] == "/"
    assert trust(stack, "eks-fargate")["Condition"] == {
        "ArnLike": {"aws:SourceArn": "arn:aws:eks:us-west-2:123456789012:fargateprofile/eks-dev/*"}
    }


def test_auto_mode_beside_node_groups_is_joined_to_them():
    stack = deploy(auto_mode=True)
    assert {"prod-nodes-from-primary-all", "prod-primary-from-nodes-all"} <= names(stack, "SecurityGroupIngressRule")
    assert "AmazonEKSComputePolicy" in policies(stack, "prod-cluster")
    assert (
        stack.one(CLUSTER).inputs["computeConfig"]["nodeRoleArn"] == stack.one("Role", "prod-auto-mode").outputs["arn"]
    )


def test_add_ons_bring_their_roles_and_order():
    addons = {
        "aws-ebs-csi-driver": True,
        "external-dns": {"version": "v0.19.0-eksbuild.2", "configuration": {"policy": "sync"}},
        "adot": True,
        "acme": {"role_arn": f"{ROLE}/acme"},
        "vpc-cni": {"configuration": {"env": {"WARM_PREFIX_TARGET": "2"}}},
    }
    stack = deploy(
        addons=addons, encryption={"disk_key_arn": KEY}, network={"network_policies": True, "prefix_delegation": True}
    )
    ebs, dns = stack.one("Addon", "prod-aws-ebs-csi-driver"), stack.one("Addon", "prod-external-dns")
    role_arn = stack.one("Role", "prod-aws-ebs-csi-driver").outputs["arn"]
    assert ebs.inputs["podIdentityAssociations"] == [{"roleArn": role_arn, "serviceAccount": "ebs-csi-controller-sa"}]
    assert policies(stack, "prod-aws-ebs-csi-driver") >= {"AmazonEBSCSIDriverPolicy", "kms:CreateGrant"}
    assert (dns.inputs["addonVersion"], dns.inputs["configurationValues"]) == (
        "v0.19.0-eksbuild.2",
        '{"policy": "sync"}',
    )
    assert "route53:ChangeResourceRecordSets" in policies(stack, "prod-external-dns")
    assert stack.waits_for(stack.one("Addon", "prod-adot"), stack.one("Addon", "prod-cert-manager"))
    assert stack.one("Addon", "prod-acme").inputs["serviceAccountRoleArn"] == f"{ROLE}/acme"
    assert json.loads(stack.one("Addon", "prod-vpc-cni").inputs["configurationValues"]) == {
        "enableNetworkPolicy": "true",
        "env": {"ENABLE_PREFIX_DELEGATION": "true", "WARM_PREFIX_TARGET": "2"},
    }


def test_without_an_oidc_provider_the_cni_uses_every_node_role():
    stack = deploy(ip_family="ipv6", iam={"oidc_provider": False}, karpenter=True)
    assert stack.all("OpenIdConnectProvider") == []
    assert "ec2:AssignIpv6Addresses" in policies(stack, "prod-general-node") & policies(stack, "prod-karpenter-node")


def test_one_boundary_path_and_prefix_reach_every_role_and_no_partition_is_literal():
    iam = {"permissions_boundary": "arn:aws-cn:iam::123456789012:policy/b", "path": "/x/", "name_prefix": "corp-"}
    stack = deploy(
        lambda cluster: SafeWorkloadIdentity("app", cluster=cluster, namespace="a", service_account="b"),
        vpc={"iam": iam, "flow_logs": True},
        name="n" * 38,
        mocks={"region": "cn-north-1"},
        iam=iam,
        fargate_profiles=JOBS,
        auto_mode=True,
        karpenter=True,
        addons={"external-dns": True},
        kubernetes={"load_balancer_controller": True},
    )
    roles = stack.all("aws:iam/role:Role")
    assert len(roles) == 11
    for role in roles:
        assert role.inputs["permissionsBoundary"] == iam["permissions_boundary"]
        assert role.inputs["path"] == ("/" if role.name.endswith("fargate") else "/x/")
        assert role.inputs["namePrefix"].startswith("corp-")
        assert len(role.inputs["namePrefix"]) <= 64 - 26
    assert set(re.findall(r"arn:([^:]*):", json.dumps([r.inputs for r in stack.resources]))) == {"aws-cn"}


def test_own_roles_and_keys_are_used_and_left_alone():
    iam = {f"{use}_role_arn": f"{ROLE}/{use}" for use in ("cluster", "node", "fargate")}
    subnets = ["subnet-1", "subnet-2"]
    stack = deploy(
        iam=iam, encryption={"key_arn": KEY}, fargate_profiles=JOBS, network={"control_plane_subnet_ids": subnets}
    )
    assert names(stack, "aws:iam/role:Role") == {"prod-vpc-cni"}
    assert len(stack.all("RolePolicyAttachment") + stack.all("RolePolicy") + stack.all("Key")) == 1
    assert stack.one(CLUSTER).inputs["roleArn"] == f"{ROLE}/cluster"
    assert stack.one(CLUSTER).inputs["vpcConfig"]["subnetIds"] == subnets
    assert stack.one("NodeGroup").inputs["nodeRoleArn"] == f"{ROLE}/node"
    assert stack.one("NodeGroup").inputs["subnetIds"] != subnets


def test_own_rules_go_by_purpose_and_take_outputs():
    def network():
        return {
            "egress": "restricted",
            "private_access": {"vpn": {"cidr": pulumi.Output.secret("fd00::/8")}, "ci": {"security_group_id": "sg-1"}},
            "node_egress": {"database": {"cidr": "10.9.0.0/16", "port": 5432}},
        }

    stack = deploy(ip_family="ipv6", network=network)
    assert stack.one("SecurityGroupIngressRule", "prod-control-plane-ingress-vpn").inputs["cidrIpv6"] == "fd00::/8"
    assert stack.one("SecurityGroupIngressRule", "prod-control-plane-ingress-ci").inputs["fromPort"] == 443
    outside = {name for name in names(stack, "SecurityGroupEgressRule") if "internet" in name or "egress" in name}
    assert outside == {
        "prod-nodes-to-internet-ipv4-443",
        "prod-nodes-to-internet-ipv6-443",
        "prod-nodes-egress-database",
    }


def test_access_entries_and_a_provider_that_waits_for_them():
    def use(cluster):
        pulumi.export("kubeconfig", cluster.kubeconfig)
        assert cluster.kubernetes_provider is cluster.kubernetes_provider

    stack = deploy(
        use,
        admins={"ops": f"{ROLE}/ops"},
        access={"dev": {"principal_arn": f"{ROLE}/dev", "policy": "edit", "namespaces": ["b", "a"]}},
        kubeconfig={"role_arn": f"{ROLE}/ops", "profile": 'my "profile"'},
    )
    assert names(stack, "AccessEntry") == {"prod-access-ops", "prod-access-dev"}
    scoped = stack.one("AccessPolicyAssociation", "prod-access-dev").inputs
    assert scoped["accessScope"] == {"type": "namespace", "namespaces": ["a", "b"]}
    assert scoped["policyArn"] == "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
    provider = stack.one("pulumi:providers:kubernetes")
    assert stack.waits_for(provider, stack.one("AccessPolicyAssociation", "prod-access-ops"))
    assert stack.waits_for(provider, stack.one("NodeGroup"))
    token = json.loads(stack.outputs["kubeconfig"])["users"][0]["user"]["exec"]
    assert token["args"][-2:] == ["--role-arn", f"{ROLE}/ops"]
    assert token["env"] == [{"name": "AWS_PROFILE", "value": 'my "profile"'}]


def test_a_workload_gets_pod_identity_on_ec2_and_irsa_on_fargate():
    def identities(cluster):
        for namespace in ("web", "jobs-1"):
            identity = SafeWorkloadIdentity(
                namespace,
                cluster=cluster,
                namespace=namespace,
                service_account="app",
                policy_arns=["arn:aws:iam::aws:policy/P"],
            )
            pulumi.export(namespace, identity.annotations)

    stack = deploy(
        identities, fargate_profiles={"jobs": {"selectors": [{"namespace": "jobs-*", "labels": {"a": "b"}}]}}
    )
    assert stack.one("PodIdentityAssociation").inputs["namespace"] == "web"
    assert trust(stack, "web-pods")["Action"] == ["sts:AssumeRole", "sts:TagSession"]
    assert "system:serviceaccount:jobs-1:app" in trust(stack, "jobs-1-pods")["Condition"]["StringEquals"].values()
    assert stack.outputs == {
        "web": {},
        "jobs-1": {"eks.amazonaws.com/role-arn": stack.one("Role", "jobs-1-pods").outputs["arn"]},
    }
    assert policies(stack, "web-pods") == {"P"}


def test_a_standalone_group_is_the_same_as_an_inline_one_and_add_ons_wait_for_it():
    standalone = deploy(lambda cluster: SafeNodeGroup("prod-general", cluster=cluster), node_groups={})
    assert standalone.resources == deploy().resources
    assert standalone.waits_for(standalone.one("Addon", "prod-coredns"), standalone.one("NodeGroup"))
    assert standalone.messages == []


def test_a_cluster_with_no_compute_says_so():
    stack = deploy(node_groups=None)
    assert "prod-coredns" not in names(stack, "Addon")
    assert "has no compute" in stack.messages[0]


def test_a_standalone_group_may_depend_on_its_cluster():
    stack = deploy(lambda cluster: SafeNodeGroup("more", pulumi.ResourceOptions(depends_on=cluster), cluster=cluster))
    assert names(stack, "NodeGroup") == {"prod-general", "more"}


def test_a_policy_keeps_its_attachment_however_it_is_given():
    ssm, own = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore", "arn:aws:iam::123456789012:policy/own"
    spellings = [{"policy_arns": [ssm, own], "ssm": True}, {"policy_arns": {"a": own, "b": ssm}}]
    both, keyed = (names(deploy(node_groups={"g": group}), "RolePolicyAttachment") for group in spellings)
    assert both == keyed


def test_the_kubernetes_provider_is_whoever_the_aws_provider_is():
    def opts():
        return pulumi.ResourceOptions(
            provider=aws.Provider("aws", profile="ci", assume_roles=[{"role_arn": f"{ROLE}/x"}])
        )

    stack = deploy(lambda cluster: cluster.kubernetes_provider, opts=opts)
    token = json.loads(stack.one("pulumi:providers:kubernetes").inputs["kubeconfig"])["users"][0]["user"]["exec"]
    assert (token["args"][-2:], token["env"][0]["value"]) == (["--role-arn", f"{ROLE}/x"], "ci")
