"""eks.Cluster: decides which children there are, and gathers the outputs."""

import importlib.metadata
from typing import Any

import pulumi
import pulumi_aws as aws

from sandbox.errors import SandboxError
from sandbox.plugins.eks.addons import VpcCniAddon, create_addon
from sandbox.plugins.eks.component import Component, Inputs, merged, output, present, refuse_others, to_json
from sandbox.plugins.eks.control_plane import ControlPlane
from sandbox.plugins.eks.kubeconfig import kubeconfig
from sandbox.plugins.eks.network import create_cluster_group, create_node_group_security, worker_subnets
from sandbox.plugins.eks.nodes import create_self_managed
from sandbox.plugins.eks.roles import ServiceRole, create_access_entries, create_aws_auth

# Shorthand inputs of the cluster for its default node group.
_NODE_INPUTS = (
    *("nodeSubnetIds", "nodeAssociatePublicIpAddress", "instanceType", "minSize", "maxSize", "desiredCapacity"),
    *("nodeRootVolumeEncrypted", "nodeRootVolumeSize", "version"),
)
_INPUTS = {
    *_NODE_INPUTS,
    *("name", "vpcId", "subnetIds", "publicSubnetIds", "privateSubnetIds", "ipFamily", "serviceRole", "autoMode"),
    *("kubernetesServiceIpAddressRange", "endpointPrivateAccess", "endpointPublicAccess", "publicAccessCidrs"),
    *("enabledClusterLogTypes", "encryptionConfigKeyArn", "upgradePolicy", "deletionProtection"),
    *("tags", "clusterTags", "clusterSecurityGroupTags", "nodeSecurityGroupTags", "clusterSecurityGroup"),
    *("skipDefaultSecurityGroups", "skipDefaultNodeGroup", "nodeGroupOptions", "nodeAmiId", "fargate"),
    *("createInstanceRole", "instanceRole", "instanceRoles", "createOidcProvider", "providerCredentialOpts"),
    *("authenticationMode", "accessEntries", "roleMappings", "userMappings", "bootstrapSelfManagedAddons"),
    *("useDefaultVpcCni", "vpcCniOptions", "kubeProxyAddonOptions", "corednsAddonOptions"),
}
_NODE_POLICIES = ["AmazonEKSWorkerNodePolicy", "AmazonEKS_CNI_Policy", "AmazonEC2ContainerRegistryReadOnly"]
_KUBERNETES_VERSION = importlib.metadata.version("pulumi-kubernetes")
_THUMBPRINT = "0" * 40  # the real plugin reads it from the issuer's certificate, over the internet


class Cluster(Component):
    def __init__(self, name: str, inputs: Inputs, options: pulumi.ResourceOptions | None) -> None:
        self._inputs = inputs
        self._automatic = bool(inputs.get("autoMode", {}).get("enabled"))
        self._has_entries = inputs.get("authenticationMode") in ("API", "API_AND_CONFIG_MAP")
        self._has_config_map = inputs.get("authenticationMode") != "API"
        self._has_nodes = not (inputs.get("skipDefaultNodeGroup") or self._wants_fargate or self._automatic)
        self._validate()
        super().__init__("Cluster", name, inputs, options)
        self.state = self._create_children()

    @property
    def _wants_fargate(self) -> bool:
        return self._inputs.get("fargate", False) is not False

    def _validate(self) -> None:
        inputs = self._inputs
        refuse_others("Cluster", inputs, _INPUTS)
        mappings = [key for key in ("roleMappings", "userMappings", "instanceRoles") if inputs.get(key)]
        problems = {
            "The stand-in for eks.Cluster needs vpcId: it does not look up the default VPC.": "vpcId" not in inputs,
            "The stand-in for eks.Cluster needs a plain value for fargate.": isinstance(
                inputs.get("fargate"), pulumi.Output
            ),
            "instanceRole and instanceRoles are mutually exclusive.": {"instanceRole", "instanceRoles"} <= {*inputs},
            "subnetIds excludes publicSubnetIds and privateSubnetIds.": "subnetIds" in inputs
            and ("publicSubnetIds" in inputs or "privateSubnetIds" in inputs),
            "accessEntries and Auto Mode need the authenticationMode API or API_AND_CONFIG_MAP.": not self._has_entries
            and ("accessEntries" in inputs or self._automatic),
            f"The authenticationMode API excludes {', '.join(mappings)}.": mappings and not self._has_config_map,
        }
        if found := [message for message, applies in problems.items() if applies]:
            raise SandboxError(" ".join(found))

    def _create_children(self) -> dict[str, Any]:
        inputs = self._inputs
        own_groups = not inputs.get("skipDefaultSecurityGroups", self._automatic)
        core = self._create_core(own_groups)
        cluster, node_options = core["cluster"], core["nodeGroupOptions"]
        cluster_group, profile = core.get("clusterSecurityGroup"), core.get("fargateProfile")

        node_group = api_rule = nodes = None
        if own_groups:
            tags = merged(inputs.get("nodeSecurityGroupTags"), inputs.get("tags"))
            group_id = core["clusterSecurityGroup"].id
            node_group, api_rule = create_node_group_security(self, inputs["vpcId"], group_id, cluster.name, tags)
            node_options |= {"nodeSecurityGroup": node_group, "clusterIngressRule": api_rule}
        if self._has_nodes:
            nodes = create_self_managed(self, node_options, output(core))

        primary_group_id = cluster.vpc_config.cluster_security_group_id
        issuer = _issuer(cluster)
        return present(
            {
                "core": output(core),
                "eksCluster": cluster,
                "kubeconfig": core["kubeconfig"],
                "kubeconfigJson": core["kubeconfig"].apply(to_json),
                "instanceRoles": core["instanceRoles"],
                "clusterSecurityGroup": cluster_group,
                "clusterSecurityGroupId": primary_group_id if cluster_group is None else cluster_group.id,
                "nodeSecurityGroup": node_group,
                "nodeSecurityGroupId": node_group.id if node_group else primary_group_id,
                "eksClusterIngressRule": api_rule,
                "clusterIngressRuleId": api_rule.security_group_rule_id if api_rule else "",
                "defaultNodeGroup": output(nodes) if nodes else None,
                "defaultNodeGroupAsgName": nodes["autoScalingGroup"].name if nodes else "",
                "fargateProfileId": profile.id if profile else "",
                "fargateProfileStatus": profile.status if profile else "",
                "oidcProviderArn": core["oidcProvider"].arn if "oidcProvider" in core else "",
                "oidcProviderUrl": issuer,
                "oidcIssuer": issuer.apply(lambda url: url.removeprefix("https://")),
                "autoModeNodeRoleName": core["autoModeNodeRoleName"],
            }
        )

    def _create_core(self, own_groups: bool) -> dict[str, Any]:
        inputs = self._inputs
        both = output([inputs.get("publicSubnetIds", []), inputs.get("privateSubnetIds", [])])
        subnet_ids = inputs.get("subnetIds") or both.apply(lambda lists: [*lists[0], *lists[1]])
        group = inputs.get("clusterSecurityGroup")
        if group is None and own_groups:
            tags = inputs.get("clusterSecurityGroupTags"), inputs.get("tags")
            group = create_cluster_group(self, inputs["vpcId"], *tags)
        control_plane = ControlPlane(self, inputs, subnet_ids, group)
        cluster = control_plane.cluster

        credentials = inputs.get("providerCredentialOpts") or {"profileName": pulumi.Config("aws").get("profile")}
        provider = pulumi.ProviderResource(
            "kubernetes",
            f"{self.label}-eks-k8s",
            {"kubeconfig": kubeconfig(cluster, credentials, with_profile=True).apply(to_json)},
            pulumi.ResourceOptions(parent=self, version=_KUBERNETES_VERSION),
        )

        shorthand = {key: inputs.get(key) for key in _NODE_INPUTS} | {"amiId": inputs.get("nodeAmiId")}
        node_options = present(inputs.get("nodeGroupOptions", shorthand))
        node_role = self._node_role()
        if node_role is not None and (self._has_nodes or "instanceRole" not in inputs):
            name = f"{self.label}-instanceProfile"
            node_options["instanceProfile"] = aws.iam.InstanceProfile(name, role=node_role.id, opts=self.child())
        instance_roles = output(inputs.get("instanceRoles", [] if node_role is None else [node_role]))

        aws_auth = create_aws_auth(self, inputs, instance_roles, provider) if self._has_config_map else None
        entries = dict(inputs.get("accessEntries", {}))
        if self._has_entries and node_role is not None:
            entries = {"defaultNodeGroupInstanceRole": {"principalArn": node_role.arn, "type": "EC2_LINUX"}, **entries}
        access = [*create_access_entries(self, cluster, entries), *filter(None, [aws_auth])]
        profile = self._create_fargate_profile(cluster, subnet_ids, aws_auth) if self._wants_fargate else None

        given = ("vpcId", "publicSubnetIds", "privateSubnetIds", "tags", "nodeSecurityGroupTags")
        return present(
            {
                **{key: inputs.get(key) for key in given},
                "subnetIds": subnet_ids,
                "cluster": cluster,
                "endpoint": cluster.endpoint,
                "clusterIamRole": control_plane.role,
                "clusterSecurityGroup": group,
                "encryptionConfig": control_plane.encryption,
                "autoModeNodeRoleName": control_plane.auto_node_role_name,
                "kubeconfig": kubeconfig(cluster, credentials, with_profile=False),
                "provider": provider,
                "nodeGroupOptions": node_options,
                "instanceRoles": instance_roles,
                "eksNodeAccess": aws_auth,
                "accessEntries": list(entries.values()),
                "fargateProfile": profile,
                "vpcCni": self._create_addons(cluster, access, profile),
                "oidcProvider": self._create_oidc_provider(cluster) if inputs.get("createOidcProvider") else None,
                "storageClasses": {},
            }
        )

    def _node_role(self) -> pulumi.Output[Any] | None:
        inputs = self._inputs
        if "instanceRole" in inputs:
            return output(inputs["instanceRole"])
        if "instanceRoles" in inputs or not inputs.get("createInstanceRole", not inputs.get("skipDefaultNodeGroup")):
            return None
        return ServiceRole(self, "instanceRole", "ec2.amazonaws.com", _NODE_POLICIES, tags=inputs.get("tags")).ready

    def _create_fargate_profile(
        self, cluster: aws.eks.Cluster, subnet_ids: Any, aws_auth: pulumi.Resource | None
    ) -> aws.eks.FargateProfile:
        settings = {} if self._inputs["fargate"] is True else self._inputs["fargate"]
        role_arn = settings.get("podExecutionRoleArn")
        if role_arn is None:
            service, policies = "eks-fargate-pods.amazonaws.com", ["AmazonEKSFargatePodExecutionRolePolicy"]
            role_arn = ServiceRole(self, "podExecutionRole", service, policies, tags=self._inputs.get("tags")).ready.arn
        reserved = self.label == "eks" or self.label.lower().startswith("eks-")  # EKS refuses that prefix
        candidates = output([settings.get("subnetIds"), subnet_ids])
        return aws.eks.FargateProfile(
            self.label.replace("-", "_", 1) + "fargateProfile" if reserved else f"{self.label}-fargateProfile",
            cluster_name=cluster.name,
            pod_execution_role_arn=role_arn,
            selectors=settings.get("selectors", [{"namespace": "default"}, {"namespace": "kube-system"}]),
            subnet_ids=candidates.apply(lambda lists: worker_subnets(self, lists[0] or lists[1])),
            opts=self.child(depends_on=[aws_auth] if aws_auth else None),
        )

    def _create_addons(
        self, cluster: aws.eks.Cluster, access: list[pulumi.Resource], profile: pulumi.Resource | None
    ) -> VpcCniAddon | None:
        inputs = self._inputs
        target = {"clusterName": cluster.name, "clusterVersion": cluster.version, "tags": inputs.get("tags")}
        kube_proxy = inputs.get("kubeProxyAddonOptions", {})
        if kube_proxy.get("enabled", not self._automatic):
            create_addon(self, f"{self.label}-kube-proxy", "kube-proxy", target, kube_proxy)

        coredns = dict(inputs.get("corednsAddonOptions", {}))
        has_compute = self._wants_fargate or self._automatic or not inputs.get("skipDefaultNodeGroup")
        if coredns.get("enabled", has_compute) or "configurationValues" in coredns:
            if profile:
                coredns["configurationValues"] = merged({"computeType": "Fargate"}, coredns.get("configurationValues"))
            create_addon(self, f"{self.label}-coredns", "coredns", target, coredns, [profile] if profile else [])

        if inputs.get("useDefaultVpcCni", self._automatic):
            return None
        options = pulumi.ResourceOptions(parent=self, depends_on=access)
        return VpcCniAddon(f"{self.label}-vpc-cni", {**inputs.get("vpcCniOptions", {}), **target}, options)

    def _create_oidc_provider(self, cluster: aws.eks.Cluster) -> aws.iam.OpenIdConnectProvider:
        return aws.iam.OpenIdConnectProvider(
            f"{self.label}-oidcProvider",
            client_id_lists=["sts.amazonaws.com"],
            url=_issuer(cluster),
            thumbprint_lists=[_THUMBPRINT],
            opts=self.child(),
        )


def _issuer(cluster: aws.eks.Cluster) -> pulumi.Output[str]:
    identities: pulumi.Output[Any] = cluster.identities
    return identities.apply(lambda known: known[0].oidcs[0].issuer if known else "")
