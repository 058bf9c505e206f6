"""Which rules harden adds, and what the opt-in transforms change."""

import pulumi
import pulumi_aws as aws
import pytest

from pulumi_safe_eks import InvalidInputError, transforms
from pulumi_safe_eks.inputs.harden import plan_hardening
from pulumi_safe_eks.inputs.problems import Problems
from pulumi_safe_eks.testing import run_program

JOIN = {"nodes-from-primary-all", "primary-from-nodes-all"}
GPU = {"node_security_groups": {"gpu": "sg-1"}}


def rules(**args):
    return {rule.name for rule in plan_hardening(Problems("harden"), "demo", args).rules}


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({}, JOIN),
        ({"ip_family": "ipv6"}, JOIN | {"nodes-to-internet-ipv6-all"}),
        ({"skip_rules": ["demo-nodes-from-primary-all"]}, {"primary-from-nodes-all"}),
        ({"default_security_groups": False}, set()),
        ({"join_primary_group": False}, set()),
        (
            {"join_primary_group": False, "webhooks": ["istio"]},
            {f"nodes-from-primary-{port}" for port in (443, 10250, 15017)},
        ),
        (
            {**GPU, "ip_family": "ipv6"},
            JOIN
            | {"gpu-from-primary-all", "primary-from-gpu-all", "gpu-from-nodes-all", "nodes-from-gpu-all"}
            | {"gpu-to-internet-ipv6-all", "nodes-to-internet-ipv6-all"},
        ),
        (
            {**GPU, "default_security_groups": False, "join_primary_group": False, "webhooks": [8443]},
            {
                "gpu-to-primary-443",
                "primary-from-gpu-443",
                *(f"gpu-from-primary-{port}" for port in (443, 8443, 10250)),
            },
        ),
    ],
)
def test_only_what_is_missing(args, expected):
    assert rules(**args) == expected


def test_a_misspelt_rule_to_skip_is_refused():
    with pytest.raises(InvalidInputError, match="Did you mean 'demo-nodes-from-primary-all'"):
        rules(skip_rules=["nodes-from-primary-all"])


def test_transforms_on_a_whole_stack_keep_all_else():
    def program():
        for transform in (
            transforms.secure_metadata(2),
            transforms.encrypt_disks(),
            transforms.sanitize_instance_tags(),
        ):
            pulumi.runtime.register_resource_transform(transform)
        tags = {"team/owner": "a/b", "kubernetes.io/cluster/x": "owned"}
        aws.ec2.Instance(
            "bastion", tags=tags, root_block_device={"volume_size": 9}, ebs_block_devices=[{"device_name": "b"}]
        )
        aws.ec2.LaunchTemplate(
            "template",
            tags=tags,
            metadata_options={"http_protocol_ipv6": "enabled", "instance_metadata_tags": "enabled"},
            tag_specifications=[{"resource_type": kind, "tags": tags} for kind in ("instance", "volume")],
        )

    stack = run_program(program)
    instance, template = stack.one("Instance").inputs, stack.one("LaunchTemplate").inputs
    renamed = {"team_owner": "a/b", "kubernetes.io/cluster/x": "owned"}
    assert instance["tags"] == template["tagSpecifications"][0]["tags"] == renamed
    assert "team/owner" in template["tags"].keys() & template["tagSpecifications"][1]["tags"].keys()
    assert len(stack.messages) == 1
    assert instance["rootBlockDevice"] == {"volumeSize": 9, "encrypted": True}
    assert instance["ebsBlockDevices"] == [{"deviceName": "b", "encrypted": True}]
    assert template["blockDeviceMappings"] == [{"deviceName": "/dev/xvda", "ebs": {"encrypted": "true"}}]
    assert template["metadataOptions"] == {
        "httpProtocolIpv6": "enabled",
        "httpTokens": "required",
        "httpPutResponseHopLimit": 2,
        "instanceMetadataTags": "disabled",
    }
