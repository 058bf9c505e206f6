"""Launching instances: the account's metadata defaults, and what a launch template passes on."""

from __future__ import annotations

from typing import Any

from moto.ec2.models.instances import InstanceBackend

from sandbox.emulator.call import Call, Json
from sandbox.emulator.errors import AwsError
from sandbox.emulator.mends import MENDS, Forward, patch
from sandbox.emulator.tag_rules import as_dict, check_metadata_tag_keys, specified_tags

mend = MENDS["ec2"]
_run_instances = InstanceBackend.run_instances
_OPTIONS = ("HttpTokens", "HttpPutResponseHopLimit", "HttpEndpoint", "InstanceMetadataTags", "HttpTokensEnforced")


def _account_defaults(ec2: Any) -> Json:
    defaults: Json = vars(ec2).setdefault("instance_metadata_defaults", {})
    return defaults


def template_security_groups(template: Json) -> list[str]:
    on_interfaces = [group for nic in template.get("NetworkInterfaces", []) for group in nic.get("Groups", [])]
    return list(dict.fromkeys(template.get("SecurityGroupIds", []) + on_interfaces))


def resolve_metadata_options(ec2: Any, requested: Json, tags: dict[str, str]) -> Json:
    """Fills unset options from the account's defaults, and refuses a launch that the result forbids."""
    options = _account_defaults(ec2) | requested
    if options.get("InstanceMetadataTags") == "enabled":
        check_metadata_tag_keys(tags)
    if options.get("HttpTokensEnforced") == "enabled" and options.get("HttpTokens") != "required":
        raise AwsError("UnsupportedOperation", "This account enforces IMDSv2, so HttpTokens must be 'required'.")
    return options


@patch(InstanceBackend, "run_instances")
def _run_with_template(
    ec2: Any, image_id: str, count: int, user_data: Any, group_names: list[str], **launch: Any
) -> Any:
    template = ec2._get_template_from_args(launch["launch_template"]).data if launch.get("launch_template") else {}
    tags = specified_tags(template, "instance") | launch.get("tags", {}).get("instance", {})
    requested = template.get("MetadataOptions", {}) | launch.get("metadata_options", {})
    launch["metadata_options"] = resolve_metadata_options(ec2, requested, tags)
    if not launch.get("security_group_ids") and not group_names and not launch.get("nics"):
        launch["security_group_ids"] = template_security_groups(template)
    reservation = _run_instances(ec2, image_id, count, user_data, group_names, **launch)
    for instance in reservation.instances:
        for nic in instance.nics.values():
            nic.delete_on_termination = nic.delete_on_termination or not launch.get("nics")
            nic.add_tags(specified_tags(template, "network-interface"))
        for _, device in instance.get_block_device_mapping:
            ec2.create_tags([device.volume_id], specified_tags(template, "volume"))
    return reservation


@mend("GetInstanceMetadataDefaults")
def get_defaults(call: Call, forward: Forward) -> Json:
    return {"AccountLevel": _account_defaults(call.ec2) | {"ManagedBy": "account"}}


@mend("ModifyInstanceMetadataDefaults")
def modify_defaults(call: Call, forward: Forward) -> Json:
    defaults = _account_defaults(call.ec2)
    for option in _OPTIONS:
        if call.params.get(option) in ("no-preference", -1):
            defaults.pop(option, None)
        elif option in call.params:
            defaults[option] = call.params[option]
    return {"Return": True}


@mend("CreateTags")
def create_tags(call: Call, forward: Forward) -> Any:
    for resource_id in call.params.get("Resources", []):
        is_instance = resource_id.startswith("i-")
        if is_instance and call.ec2.get_instance(resource_id).metadata_options.instance_metadata_tags == "enabled":
            check_metadata_tag_keys(as_dict(call.params.get("Tags", [])))
    return forward()
