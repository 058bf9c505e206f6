"""The aws.eks.Cluster inside an eks.Cluster, with the roles that it needs."""

from operator import itemgetter
from typing import Any

import pulumi
import pulumi_aws as aws

from sandbox.errors import SandboxError
from sandbox.plugins.eks.component import Component, Inputs, merged, output, present
from sandbox.plugins.eks.roles import ServiceRole

_AUTO_MODE_POLICIES = [f"AmazonEKS{area}Policy" for area in ("Compute", "BlockStorage", "LoadBalancing", "Networking")]
_AUTO_NODE_POLICIES = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"]


class ControlPlane:
    def __init__(self, owner: Component, inputs: Inputs, subnet_ids: Any, group: Any) -> None:
        auto_mode = inputs.get("autoMode", {})
        automatic = bool(auto_mode.get("enabled"))
        tags = inputs.get("tags")
        own_roles = []

        self.role: Any = inputs.get("serviceRole")
        if self.role is None:
            service_role = ServiceRole(
                owner,
                "eksRole",
                "eks.amazonaws.com",
                ["AmazonEKSClusterPolicy", *(_AUTO_MODE_POLICIES if automatic else [])],
                description="Allows EKS to manage clusters on your behalf.",
                assumeRoleActions=["sts:AssumeRole", "sts:TagSession"],
                tags=tags,
            )
            own_roles.append(service_role)
            self.role = service_role.role

        self.auto_node_role_name: Any = ""
        compute: dict[str, Any] = {"enabled": True, "nodePools": ["general-purpose", "system"]}
        if automatic and auto_mode.get("createNodeRole", True):
            node_role = ServiceRole(owner, "nodeRole", "ec2.amazonaws.com", _AUTO_NODE_POLICIES, tags=tags)
            own_roles.append(node_role)
            self.auto_node_role_name, compute["nodeRoleArn"] = node_role.role.name, node_role.role.arn

        self.encryption: Any = None
        if "encryptionConfigKeyArn" in inputs:
            key = inputs["encryptionConfigKeyArn"]
            self.encryption = output({"provider": {"keyArn": key}, "resources": ["secrets"]})

        settings: dict[str, Any] = {"kubernetes_network_config": _network_config(inputs, automatic)}
        if automatic:
            # The three settings of Auto Mode are known together or not at all.
            settings["compute_config"] = merged(compute, auto_mode.get("computeConfig"))
            settings["storage_config"] = {"blockStorage": {"enabled": True}}
            together = output(settings)
            settings = {key: together.apply(itemgetter(key)) for key in settings}
        if mode := inputs.get("authenticationMode"):
            settings["access_config"] = {"authenticationMode": mode, "bootstrapClusterCreatorAdminPermissions": True}

        name = f"{owner.label}-eksCluster"
        self.cluster = aws.eks.Cluster(
            name,
            name=inputs.get("name"),
            version=inputs.get("version"),
            role_arn=output(self.role).apply(lambda role: getattr(role, "arn", None)),  # as JavaScript reads it
            vpc_config=_vpc_config(inputs, subnet_ids, group),
            bootstrap_self_managed_addons=False if automatic else inputs.get("bootstrapSelfManagedAddons", True),
            enabled_cluster_log_types=inputs.get("enabledClusterLogTypes"),
            encryption_config=self.encryption,
            upgrade_policy=inputs.get("upgradePolicy"),
            deletion_protection=inputs.get("deletionProtection"),
            tags=merged({"Name": name}, inputs.get("clusterTags"), tags),
            opts=owner.child(
                ignore_changes=["accessConfig.bootstrapClusterCreatorAdminPermissions", "bootstrapSelfManagedAddons"],
                depends_on=[role.ready for role in own_roles],
            ),
            **settings,
        )


def _network_config(inputs: Inputs, automatic: bool) -> pulumi.Output[Any] | None:
    def build(values: list[Any]) -> Inputs:
        cidr, family = values
        balancing = {"enabled": True} if automatic else None
        cidr = cidr if family == "ipv4" else None
        return present({"serviceIpv4Cidr": cidr, "ipFamily": family, "elasticLoadBalancing": balancing})

    if not (automatic or "ipFamily" in inputs or "kubernetesServiceIpAddressRange" in inputs):
        return None
    return output([inputs.get("kubernetesServiceIpAddressRange"), inputs.get("ipFamily", "ipv4")]).apply(build)


def _vpc_config(inputs: Inputs, subnet_ids: Any, group: Any) -> Any:
    def allowed(values: list[Any]) -> Any:
        if not values[1]:
            raise SandboxError("`publicAccessCidrs` can only be set when `endpointPublicAccess` is true")
        return values[0]

    cidrs = inputs.get("publicAccessCidrs")
    if cidrs is not None:
        cidrs = output([cidrs, inputs.get("endpointPublicAccess", True)]).apply(allowed)
    return present(
        {
            "subnetIds": subnet_ids,
            "securityGroupIds": None if group is None else [group.id],
            "endpointPrivateAccess": inputs.get("endpointPrivateAccess"),
            "endpointPublicAccess": inputs.get("endpointPublicAccess"),
            "publicAccessCidrs": cidrs,
        }
    )
