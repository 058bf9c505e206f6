"""KMS rotation periods, and the keys of log groups and volumes."""

from __future__ import annotations

from typing import Any

from sandbox.emulator.call import Call, Json
from sandbox.emulator.errors import AwsError
from sandbox.emulator.mends import MENDS, Forward

DEFAULT_ROTATION_DAYS = 365


@MENDS["kms"]("EnableKeyRotation")
def enable_key_rotation(call: Call, forward: Forward) -> Any:
    result = forward()
    key = call.backend("kms").describe_key(call.params["KeyId"])
    key.rotation_days = call.params.get("RotationPeriodInDays", DEFAULT_ROTATION_DAYS)
    return result


@MENDS["kms"]("GetKeyRotationStatus")
def get_key_rotation_status(call: Call, forward: Forward) -> Json:
    enabled = forward().result["KeyRotationEnabled"]
    key = call.backend("kms").describe_key(call.params["KeyId"])
    return {
        "KeyId": key.arn,
        "KeyRotationEnabled": enabled,
        "RotationPeriodInDays": key.rotation_days if enabled else None,
    }


@MENDS["logs"]("AssociateKmsKey", "DisassociateKmsKey")
def set_log_group_key(call: Call, forward: Forward) -> Json:
    group = call.backend("logs").groups.get(call.params.get("logGroupName"))
    if group is None:
        raise AwsError("ResourceNotFoundException", "The specified log group does not exist.")
    group.kms_key_id = call.params.get("kmsKeyId")
    return {}


@MENDS["ec2"]("GetEbsDefaultKmsKeyId", "ModifyEbsDefaultKmsKeyId", "ResetEbsDefaultKmsKeyId")
def default_volume_key(call: Call, forward: Forward) -> Json:
    if not call.operation.startswith("Get"):
        call.ec2.default_volume_key = call.params.get("KmsKeyId")
    return {"KmsKeyId": getattr(call.ec2, "default_volume_key", None) or "alias/aws/ebs"}
