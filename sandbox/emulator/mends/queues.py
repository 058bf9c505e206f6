"""SQS queues."""

from __future__ import annotations

from typing import Any

from moto.sqs.models import Queue

from sandbox.emulator.call import Call
from sandbox.emulator.mends import MENDS, Forward, patch


@patch(Queue, "url")
def _url(queue: Queue, request_url: Any) -> str:
    """The shape that the provider can import. SDKs send it as a parameter, and its host is loopback all the same."""
    return f"https://sqs.{queue.region}.localhost/{queue.account_id}/{queue.name}"


@MENDS["sqs"]("SetQueueAttributes")
def set_queue_attributes(call: Call, forward: Forward) -> Any:
    """moto drops the policy whenever another attribute changes."""
    queue = call.backend("sqs").get_queue(call.params["QueueUrl"].rpartition("/")[2])
    policy = queue.policy
    result = forward()
    if "Policy" not in call.params.get("Attributes", {}):
        queue.policy = policy
    return result
