"""The launch template of a node group. Each change to its data is a new version, and rolls the nodes."""

from base64 import b64encode
from typing import Any

import pulumi_aws as aws
from pulumi import Output

from ..args import DiskArgs
from ..args.common import Text
from ..inputs.node_group import NodeGroupPlan, default_disk_size
from ..knowledge.images import BOTTLEROCKET_DATA_DEVICE, ROOT_DEVICE, OperatingSystem
from . import user_data
from .core import Core
from .scope import Scope


def disks(core: Core, disk: DiskArgs, os: OperatingSystem, accelerated: bool) -> dict[str, DiskArgs]:
    """Each device with its settings. Bottlerocket's own volume keeps its image's size."""
    key_arn = disk.get("key_arn", core.plan.disk_key_arn)
    key: DiskArgs = {} if key_arn is None else {"key_arn": key_arn}
    data: DiskArgs = {"size": default_disk_size(accelerated), **disk, **key}
    return {ROOT_DEVICE: key, BOTTLEROCKET_DATA_DEVICE: data} if os == "bottlerocket" else {ROOT_DEVICE: data}


def make_launch_template(scope: Scope, core: Core, plan: NodeGroupPlan, group_id: Text) -> aws.ec2.LaunchTemplate:
    args = plan.args
    instance_tags = core.tagger.tags({"Name": scope.name, **scope.user_tags})
    return aws.ec2.LaunchTemplate(
        scope.name,
        name_prefix=f"{scope.name[:90]}-",
        image_id=args.get("ami_id"),
        user_data=_user_data(core, plan),
        update_default_version=True,
        metadata_options={
            "http_endpoint": "enabled",
            "http_tokens": "required",
            "http_put_response_hop_limit": args.get("imds_hop_limit", 1),
            # Left unset it follows the account, and EKS's own tag keys have slashes that stop every launch.
            "instance_metadata_tags": "disabled",
        },
        network_interfaces=[
            {
                "device_index": 0,
                "associate_public_ip_address": "false",
                "delete_on_termination": "true",
                # Never the primary group as well: two groups with the cluster tag break load balancers.
                "security_groups": [group_id, *args.get("security_group_ids", ())],
            }
        ],
        block_device_mappings=[
            {
                "device_name": device,
                "ebs": {
                    "volume_type": "gp3",
                    "encrypted": "true",
                    "delete_on_termination": "true",
                    "volume_size": disk.get("size"),
                    "iops": disk.get("iops"),
                    "throughput": disk.get("throughput"),
                    "kms_key_id": disk.get("key_arn"),
                },
            }
            for device, disk in disks(core, args.get("disk", {}), plan.os, plan.accelerated).items()
        ],
        tag_specifications=[
            {"resource_type": kind, "tags": instance_tags} for kind in ("instance", "volume", "network-interface")
        ],
        tags=scope.tags(),
        opts=scope.opts(),
    )


def _user_data(core: Core, plan: NodeGroupPlan) -> Output[str] | None:
    args = plan.args
    parts: dict[str, Any] = {
        "settings": args.get("bottlerocket_settings") or args.get("kubelet") or {},
        "script": args.get("user_data"),
    }
    if "ami_id" in args:
        cluster = core.control_plane.cluster
        network = cluster.kubernetes_network_config
        service_range = network.service_ipv6_cidr if core.plan.ip_family == "ipv6" else network.service_ipv4_cidr
        parts["cluster"] = [cluster.name, cluster.endpoint, core.control_plane.certificate_authority, service_range]
    elif not parts["settings"] and parts["script"] is None:
        return None

    def render(known: dict[str, Any]) -> str:
        bootstrap = None
        if "cluster" in known:
            name, endpoint, authority, services = known["cluster"]
            labels, taints = args.get("labels", {}), args.get("taints", ())
            bootstrap = user_data.Bootstrap(name, endpoint, authority, services, labels, taints)
        if plan.os == "bottlerocket":
            return user_data.bottlerocket(known["settings"], bootstrap)
        return user_data.al2023(known["settings"], known["script"], bootstrap)

    return Output.all(**parts).apply(lambda known: b64encode(render(known).encode()).decode())
