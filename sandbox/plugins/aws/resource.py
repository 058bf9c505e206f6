"""The life of one resource in Terraform's terms: validate, plan, apply, read and import."""

from __future__ import annotations

import base64
import sys
import time
import zlib
from dataclasses import dataclass
from typing import Any

import msgpack

from sandbox.errors import SandboxError
from sandbox.plugins.aws.shortcuts import delete_cluster
from sandbox.plugins.aws.terraform import Terraform, attribute_steps, errors_in
from sandbox.plugins.aws.translate import Kind, to_terraform
from sandbox.plugins.aws.values import decode, encode, propose, same, same_at
from sandbox.plugins.properties import Properties

_SLOW_SECONDS = 2


@dataclass(frozen=True)
class State:
    """All that Terraform keeps about a resource. `values` is None when it does not exist."""

    values: Any = None
    private: bytes = b""
    identity: bytes = b""

    def pack(self) -> str:
        return base64.b64encode(zlib.compress(msgpack.packb([self.values, self.private, self.identity]))).decode()

    @staticmethod
    def unpack(text: str) -> State:
        return State(*msgpack.unpackb(zlib.decompress(base64.b64decode(text))))

    @property
    def identity_message(self) -> dict[str, Any] | None:
        return {"identity_data": {"msgpack": self.identity}} if self.identity else None


@dataclass(frozen=True)
class Plan:
    prior: State
    config: Any
    planned: State
    changed: set[str]
    replacing: set[str]


class Resource:
    def __init__(self, terraform: Terraform, kind: Kind) -> None:
        self._terraform = terraform
        self.kind = kind

    def validate(self, inputs: Properties) -> list[str]:
        config = to_terraform(inputs, self.kind.shape)
        return errors_in(self._call("ValidateResourceTypeConfig", check=False, config=encode(config)))

    def plan(self, prior: State, inputs: Properties) -> Plan:
        shape = self.kind.shape
        config = to_terraform(inputs, shape)
        response = self._call(
            "PlanResourceChange",
            prior_state=encode(prior.values),
            config=encode(config),
            proposed_new_state=encode(propose(prior.values, config, shape)),
            prior_private=prior.private,
            prior_identity=prior.identity_message,
        )
        planned = _state(response.planned_state, response.planned_private, response.planned_identity)
        old, new = prior.values, planned.values
        if old is None:
            return Plan(prior, config, planned, set(), set())
        changed = {name for name, inner in shape.fields.items() if not same(old[name], new[name], inner)}
        paths = map(attribute_steps, response.requires_replace)
        replacing = {str(steps[0]) for steps in paths if not same_at(old, new, shape, steps)} - {"id"}
        return Plan(prior, config, planned, changed, replacing)

    def apply(self, plan: Plan) -> tuple[State, list[str]]:
        """Returns what exists afterwards, and the errors. A failed operation can still have made something."""
        response = self._call(
            "ApplyResourceChange",
            check=False,
            prior_state=encode(plan.prior.values),
            config=encode(plan.config),
            planned_state=encode(plan.planned.values),
            planned_private=plan.planned.private,
            planned_identity=plan.planned.identity_message,
        )
        return _state(response.new_state, response.private, response.new_identity), errors_in(response)

    def delete(self, prior: State) -> None:
        if self.kind.terraform_type == "aws_eks_cluster":
            delete_cluster(prior.values["name"], prior.values["region"])
            return
        _, errors = self.apply(Plan(prior, None, State(None, prior.private, prior.identity), set(), set()))
        if errors:
            raise SandboxError("; ".join(errors))

    def read(self, prior: State) -> State:
        response = self._call(
            "ReadResource",
            current_state=encode(prior.values),
            private=prior.private,
            current_identity=prior.identity_message,
        )
        return _state(response.new_state, response.private, response.new_identity)

    def find(self, identifier: str) -> State:
        for found in self._call("ImportResourceState", id=identifier).imported_resources:
            if found.type_name == self.kind.terraform_type:
                return self.read(_state(found.state, found.private, found.identity))
        return State()

    def _call(self, method: str, **fields: Any) -> Any:
        started = time.monotonic()
        response = self._terraform.call(method, type_name=self.kind.terraform_type, **fields)
        if (seconds := time.monotonic() - started) > _SLOW_SECONDS:  # for whoever reads the host's log
            print(f"{method} of {self.kind.terraform_type} took {seconds:.1f} s", file=sys.stderr, flush=True)
        return response


def _state(values: Any, private: bytes, identity: Any) -> State:
    return State(decode(values), private, identity.identity_data.msgpack)
