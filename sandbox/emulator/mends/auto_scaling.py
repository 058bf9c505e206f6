"""Auto Scaling groups launch from the template version that they name, across all their subnets."""

from __future__ import annotations

from collections import Counter
from typing import Any

from moto.autoscaling.models import ASG_NAME_TAG, FakeAutoScalingGroup, InstanceState

from sandbox.emulator.call import Call, Json
from sandbox.emulator.errors import AwsError
from sandbox.emulator.mends import MENDS, Forward, mends_for, patch

mends_for("ec2")  # the launches below go through its mends
_launch_with_moto = FakeAutoScalingGroup.replace_autoscaling_group_instances
_ROOT_VOLUME = {"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 20}}


@patch(FakeAutoScalingGroup, "replace_autoscaling_group_instances")
def _launch(group: Any, count: int, propagated_tags: dict[str, str]) -> None:
    if not group.ec2_launch_template or not group.vpc_zone_identifier:
        _launch_with_moto(group, count, propagated_tags)
        return
    version = group.ec2_launch_template.get_version(group.launch_template_version)
    interfaces = version.data.get("NetworkInterfaces") or [{}]
    volumes = [
        volume | {"Ebs": {"DeleteOnTermination": True, "VolumeSize": 20} | volume["Ebs"]}
        for volume in version.data.get("BlockDeviceMappings") or [_ROOT_VOLUME]
        if "Ebs" in volume
    ]
    for _ in range(count):
        occupancy = Counter(state.instance.subnet_id for state in group.instance_states)
        reservation = group.ec2_backend.run_instances(
            version.image_id,
            1,
            None,
            [],
            launch_template={"LaunchTemplateId": group.ec2_launch_template.id, "Version": str(version.number)},
            is_instance_type_default=True,
            region_name=group.region,
            subnet_id=min(group.vpc_zone_identifier.split(","), key=occupancy.__getitem__),
            associate_public_ip=interfaces[0].get("AssociatePublicIpAddress"),
            block_device_mappings=volumes,
            tags={"instance": propagated_tags | {ASG_NAME_TAG: group.name}},
        )
        instance = reservation.instances[0]
        instance.autoscaling_group = group
        protected = group.new_instances_protected_from_scale_in
        group.instance_states.append(
            InstanceState(instance, protected_from_scale_in=protected, autoscaling_group=group)
        )


@MENDS["autoscaling"]("CreateOrUpdateTags", "DeleteTags")
def change_tags(call: Call, forward: Forward) -> Any:
    for tag in call.params.get("Tags", []):
        if tag.get("ResourceId") not in call.backend("autoscaling").autoscaling_groups:
            raise AwsError("ValidationError", f"AutoScalingGroup name not found - {tag.get('ResourceId')}")
    return forward()


@MENDS["autoscaling"]("DescribeAutoScalingGroups")
def describe_groups(call: Call, forward: Forward) -> Json:
    """moto's handler pages by itself, with tokens and limits of its own."""
    names, filters = call.params.get("AutoScalingGroupNames", []), call.params.get("Filters", [])
    return {"AutoScalingGroups": call.backend("autoscaling").describe_auto_scaling_groups(names, filters=filters)}


@MENDS["autoscaling"]("StartInstanceRefresh")
def start_instance_refresh(call: Call, forward: Forward) -> Json:
    """Accepted, so that a new launch template version can be deployed. No instance is replaced."""
    return {"InstanceRefreshId": f"refresh-{call.params['AutoScalingGroupName']}"}
