"""SQS queues."""

from __future__ import annotations

from typing import Any

from sandbox.emulator.call import Call
from sandbox.emulator.mends import MENDS, Forward


@MENDS["sqs"]("SetQueueAttributes")
def set_queue_attributes(call: Call, forward: Forward) -> Any:
    """moto drops the policy whenever another attribute changes."""
    queue = call.backend("sqs").get_queue(call.params["QueueUrl"].rpartition("/")[2])
    policy = queue.policy
    result = forward()
    if "Policy" not in call.params.get("Attributes", {}):
        queue.policy = policy
    return result
