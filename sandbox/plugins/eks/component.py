"""What the stand-in's components share."""

import json
from collections.abc import Collection, Mapping
from typing import Any

import pulumi

from sandbox.errors import SandboxError
from sandbox.plugins import EKS_AWS_VERSION

Inputs = Mapping[str, Any]


class Component(pulumi.ComponentResource):
    """A component of the eks package. Its inputs have the names that they have on the wire."""

    def __init__(self, kind: str, name: str, inputs: Inputs, options: pulumi.ResourceOptions | None) -> None:
        super().__init__(f"eks:index:{kind}", name, present(inputs), options)
        self.label = name
        self.invoke_options = pulumi.InvokeOptions(parent=self, version=EKS_AWS_VERSION)

    def child(self, **options: Any) -> pulumi.ResourceOptions:
        """The options of an AWS resource inside this component."""
        return pulumi.ResourceOptions(**{"parent": self, "version": EKS_AWS_VERSION, **options})


def refuse_others(kind: str, inputs: Inputs, supported: Collection[str]) -> None:
    """An input that is dropped in silence would make a test prove the wrong thing."""
    if others := sorted(set(present(inputs)) - set(supported)):
        raise SandboxError(
            f"The sandbox's stand-in for eks.{kind} does not implement {', '.join(others)}. "
            "Leave that out, or run the real plugin with SANDBOX_PLUGIN_EKS."
        )


def present(values: Inputs) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def output(value: Any) -> pulumi.Output[Any]:
    return pulumi.Output.from_input(value)


def merged(*maps: Any) -> pulumi.Output[dict[str, Any]]:
    """Later maps win. Any of them may be an Output or None."""
    return output(list(maps)).apply(lambda all_maps: {key: one[key] for one in all_maps if one for key in one})


def to_json(value: Any, *, sort_keys: bool = False) -> str:
    """JSON as JavaScript writes it: without spaces, and whole numbers without a point."""
    whole = json.loads(json.dumps(value), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n)
    return json.dumps(whole, separators=(",", ":"), sort_keys=sort_keys, ensure_ascii=False)
