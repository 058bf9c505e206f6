"""Self-managed and managed node groups."""

import base64
import re
from typing import Any

import pulumi
import pulumi_aws as aws
import yaml

from sandbox.errors import SandboxError
from sandbox.plugins.eks.component import Component, Inputs, merged, output, present, refuse_others
from sandbox.plugins.eks.network import create_node_group_security, worker_subnets

_DEFAULT_INSTANCE_TYPE = "t3.medium"
_ROOT_VOLUME = {"nodeRootVolumeSize": "volume_size", "nodeRootVolumeType": "volume_type"}
_SELF_MANAGED_INPUTS = {
    *_ROOT_VOLUME,
    *("nodeRootVolumeEncrypted", "amiId", "version", "instanceType", "minSize", "maxSize", "desiredCapacity"),
    *("nodeSubnetIds", "nodeAssociatePublicIpAddress", "instanceProfile", "instanceProfileName", "metadataOptions"),
    *("nodeSecurityGroup", "nodeSecurityGroupId", "clusterIngressRule", "clusterIngressRuleId"),
    *("extraNodeSecurityGroups", "autoScalingGroupTags", "launchTemplateTagSpecifications", "ignoreScalingChanges"),
}
# Inputs of eks.ManagedNodeGroup that go to the aws.eks.NodeGroup unchanged.
_MANAGED_PASSED_ON = (
    *("amiType", "capacityType", "diskSize", "forceUpdateVersion", "instanceTypes", "labels", "launchTemplate"),
    *("nodeGroupName", "nodeGroupNamePrefix", "releaseVersion", "remoteAccess", "tags", "taints", "version"),
)
_MANAGED_OWN = ("cluster", "clusterName", "nodeRole", "nodeRoleArn", "subnetIds", "scalingConfig")


def core_of(cluster: Any) -> pulumi.Output[Any]:
    """A node group takes either an eks.Cluster or its `core`."""
    return output(cluster).apply(lambda given: getattr(given, "core", given))


def create_self_managed(owner: Component, inputs: Inputs, core: pulumi.Output[Any]) -> dict[str, Any]:
    """An Auto Scaling group of Amazon Linux 2023 nodes."""
    refuse_others("NodeGroupV2", inputs, _SELF_MANAGED_INPUTS)
    cluster = core["cluster"]
    group, rule = inputs.get("nodeSecurityGroup"), inputs.get("clusterIngressRule")
    if group is None and "nodeSecurityGroupId" not in inputs:
        tags = core.apply(lambda known: known.get("nodeSecurityGroupTags", {}) | known.get("tags", {}))
        group, rule = create_node_group_security(owner, core["vpcId"], core.apply(_cluster_group), cluster.name, tags)
    elif rule is None and "clusterIngressRuleId" not in inputs:
        raise SandboxError("A node group with its own security group needs clusterIngressRule or its id.")
    group_id = inputs["nodeSecurityGroupId"] if group is None else group.id
    rule_id = inputs["clusterIngressRuleId"] if rule is None else rule.id
    extra_ids = output(inputs.get("extraNodeSecurityGroups", [])).apply(lambda all_: output([one.id for one in all_]))

    instance_type = inputs.get("instanceType", _DEFAULT_INSTANCE_TYPE)
    image = inputs.get("amiId") or _recommended_image(owner, inputs.get("version") or cluster.version, instance_type)
    template = aws.ec2.LaunchTemplate(
        f"{owner.label}-launchTemplate",
        image_id=image,
        instance_type=instance_type,
        iam_instance_profile={"name": core.apply(lambda known: _profile_name(inputs, known))},
        block_device_mappings=_root_volume(inputs),
        network_interfaces=[
            {
                "associate_public_ip_address": "true" if inputs.get("nodeAssociatePublicIpAddress", True) else "false",
                "security_groups": output([group_id, extra_ids, rule_id]).apply(lambda ids: [ids[0], *ids[1]]),
            }
        ],
        metadata_options=inputs.get("metadataOptions"),
        tag_specifications=inputs.get("launchTemplateTagSpecifications"),
        user_data=_user_data(cluster),
        opts=owner.child(),
    )
    scaling_group = aws.autoscaling.Group(
        owner.label,
        min_size=inputs.get("minSize", 1),
        max_size=inputs.get("maxSize", 2),
        desired_capacity=inputs.get("desiredCapacity", 2),
        launch_template={"name": template.name, "version": template.latest_version.apply(lambda n: str(int(n)))},
        vpc_zone_identifiers=inputs.get("nodeSubnetIds") or core.apply(lambda known: _node_subnets(owner, known)),
        instance_refresh={"strategy": "Rolling", "preferences": {"min_healthy_percentage": 50}},
        tags=output([cluster.name, inputs.get("autoScalingGroupTags", {})]).apply(lambda both: _group_tags(*both)),
        opts=owner.child(
            depends_on=_resources_in(core, "vpcCni", "eksNodeAccess"),
            ignore_changes=["desiredCapacity"] if inputs.get("ignoreScalingChanges") else None,
        ),
    )
    return present(
        {
            "nodeSecurityGroup": group,
            "nodeSecurityGroupId": group_id,
            "autoScalingGroup": scaling_group,
            "extraNodeSecurityGroups": inputs.get("extraNodeSecurityGroups"),
        }
    )


def create_managed(name: str, inputs: Inputs, options: pulumi.ResourceOptions | None) -> tuple[Component, Inputs]:
    refuse_others("ManagedNodeGroup", inputs, {*_MANAGED_PASSED_ON, *_MANAGED_OWN, "ignoreScalingChanges"})
    if ("nodeRole" in inputs) == ("nodeRoleArn" in inputs):
        raise SandboxError("A managed node group needs either nodeRole or nodeRoleArn.")
    core = core_of(inputs["cluster"])
    if "launchTemplate" not in inputs:
        inputs = {"version": core["cluster"].version, **inputs}
    owner = Component("ManagedNodeGroup", name, inputs, options)
    passed_on = {re.sub("([A-Z])", r"_\1", key).lower(): inputs.get(key) for key in _MANAGED_PASSED_ON}
    scaling: Any = merged({"desiredSize": 2, "minSize": 1, "maxSize": 2}, inputs.get("scalingConfig"))
    group = aws.eks.NodeGroup(
        name,
        cluster_name=inputs.get("clusterName") or core["cluster"].name,
        node_role_arn=inputs.get("nodeRoleArn") or output(inputs["nodeRole"]).arn,
        subnet_ids=output(inputs.get("subnetIds") or core["subnetIds"]),
        scaling_config=scaling,
        opts=owner.child(
            depends_on=_resources_in(core, "eksNodeAccess"),
            ignore_changes=["scalingConfig.desiredSize"] if inputs.get("ignoreScalingChanges") else None,
        ),
        **passed_on,
    )
    return owner, {"nodeGroup": group, "placementGroupName": ""}


def _resources_in(core: pulumi.Output[Any], *keys: str) -> pulumi.Output[list[pulumi.Resource]]:
    return core.apply(lambda known: [known[key] for key in keys if known.get(key) is not None])


def _cluster_group(core: Inputs) -> Any:
    own = core.get("clusterSecurityGroup")
    return own.id if own else core["cluster"].vpc_config.cluster_security_group_id


def _profile_name(inputs: Inputs, core: Inputs) -> Any:
    if "instanceProfileName" in inputs:
        return inputs["instanceProfileName"]
    profile = inputs.get("instanceProfile") or core["nodeGroupOptions"].get("instanceProfile")
    if profile is None:
        raise SandboxError("A node group needs an instanceProfile or instanceProfileName.")
    return profile.name


def _node_subnets(owner: Component, core: Inputs) -> Any:
    return core.get("privateSubnetIds") or core.get("publicSubnetIds") or worker_subnets(owner, core["subnetIds"])


def _recommended_image(owner: Component, version: Any, instance_type: Any) -> pulumi.Output[str]:
    def look_up(values: list[str]) -> pulumi.Output[str]:
        architecture = "arm64" if re.match(r"[a-z]+\d+g", values[1]) else "x86_64"
        path = f"/aws/service/eks/optimized-ami/{values[0]}/amazon-linux-2023/{architecture}/standard/recommended"
        return aws.ssm.get_parameter_output(name=f"{path}/image_id", opts=owner.invoke_options).value

    return output([version, instance_type]).apply(look_up)


def _root_volume(inputs: Inputs) -> Any:
    volume = present({field: inputs.get(key) for key, field in _ROOT_VOLUME.items()})
    if "nodeRootVolumeEncrypted" in inputs:
        volume["encrypted"] = output(inputs["nodeRootVolumeEncrypted"]).apply(lambda on: "true" if on else "false")
    return [{"device_name": "/dev/xvda", "ebs": volume}] if volume else []


def _group_tags(cluster_name: str, own: Inputs) -> Any:
    tags = [*own.items(), (f"kubernetes.io/cluster/{cluster_name}", "owned"), ("Name", f"{cluster_name}-worker")]
    return [{"key": key, "value": value, "propagate_at_launch": True} for key, value in tags]


def _user_data(cluster: pulumi.Output[Any]) -> pulumi.Output[str]:
    def encode(settings: Inputs) -> str:
        config = {"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": {"cluster": dict(settings)}}
        lines = [
            "MIME-Version: 1.0",
            'Content-Type: multipart/mixed; boundary="BOUNDARY"\n',
            "--BOUNDARY",
            "Content-Type: application/node.eks.aws\n",
            f"---\n{yaml.safe_dump(config, sort_keys=False)}",
            "--BOUNDARY--\n",
        ]
        return base64.b64encode("\n".join(lines).encode()).decode()

    network = cluster.kubernetes_network_config
    settings = {
        "name": cluster.name,
        "apiServerEndpoint": cluster.endpoint,
        "certificateAuthority": cluster.certificate_authority.data,
        "cidr": network.apply(lambda own: own.service_ipv6_cidr if own.ip_family == "ipv6" else own.service_ipv4_cidr),
    }
    return output(settings).apply(encode)
