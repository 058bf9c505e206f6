"""The public parameters that name EKS's node images. Each image comes to exist when its parameter is first read."""

from __future__ import annotations

import hashlib
import re
from typing import Any

from moto.ec2.models.amis import Ami

from sandbox.emulator.call import Call
from sandbox.emulator.mends import MENDS, Forward, mends_for

_IMAGE_PARAMETER = re.compile(r"/aws/service/(eks/optimized-ami/1\.\d+|bottlerocket/aws-k8s-1\.\d+[\w-]*)/.+/image_id")
_PUBLISHER = "602401143452"


@MENDS["ssm"]("GetParameter")
def get_parameter(call: Call, forward: Forward) -> Any:
    name = call.params["Name"]
    if not _IMAGE_PARAMETER.fullmatch(name):
        return forward()
    mends_for("ec2")
    image_id = "ami-" + hashlib.sha256(f"{call.region}{name}".encode()).hexdigest()[:17]
    if image_id not in call.ec2.amis:
        call.ec2.amis[image_id] = Ami(
            call.ec2,
            image_id,
            name=name.removeprefix("/aws/service/"),
            description="A node image for EKS",
            owner_id=_PUBLISHER,
            owner_alias="amazon",
            public=True,
            architecture="arm64" if "arm64" in name else "x86_64",
            virtualization_type="hvm",
            root_device_type="ebs",
            root_device_name="/dev/xvda",
        )
    arn = f"arn:{call.partition}:ssm:{call.region}::parameter{name}"
    parameter = {"Name": name, "ARN": arn, "Type": "String", "DataType": "text", "Value": image_id, "Version": 1}
    return {"Parameter": parameter}
