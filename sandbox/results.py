"""What a Pulumi command did, read from the engine's event log."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sandbox.errors import SandboxError

_COLOURS = re.compile(r"\x1b\[[0-9;]*m|<\{%.*?%\}>")
_UNCHANGED = frozenset({"same", "read", "refresh", "discard"})


@dataclass(frozen=True)
class Step:
    """One operation on one resource. A replacement is three: create-replacement, replace and delete-replaced."""

    op: str
    urn: str
    type: str
    name: str
    diffs: tuple[str, ...]
    inputs: Mapping[str, Any] = field(repr=False)
    """The new inputs; the old ones for a deletion."""
    started: int = field(repr=False)
    finished: int | None = field(repr=False)
    """Positions in the event log: `a.finished < b.started` means that a was done before b began."""


@dataclass(frozen=True)
class Violation:
    policy: str
    level: str
    message: str
    urn: str


@dataclass(frozen=True)
class Result:
    ok: bool
    output: str = field(repr=False)
    steps: list[Step] = field(repr=False)
    violations: list[Violation]

    @property
    def changes(self) -> list[Step]:
        return [step for step in self.steps if step.op not in _UNCHANGED]


class PulumiError(SandboxError):
    """A Pulumi command failed."""

    def __init__(self, command: str, result: Result) -> None:
        super().__init__(f"pulumi {command} failed:\n{result.output}")
        self.result = result


def read_result(ok: bool, output: str, events: Iterable[Mapping[str, Any]]) -> Result:
    begun: dict[int, Mapping[str, Any]] = {}
    ended: dict[int, int] = {}
    latest: dict[tuple[str, str], int] = {}
    violations: list[Violation] = []
    for position, event in enumerate(events):
        if "resourcePreEvent" in event:
            step = begun[position] = event["resourcePreEvent"]["metadata"]
            latest[step["urn"], step["op"]] = position
        elif "resOutputsEvent" in event:
            step = event["resOutputsEvent"]["metadata"]
            if (start := latest.get((step["urn"], "refresh"))) is not None:
                begun[start] = step  # only now does a refresh say what it found: same, update or delete
            else:
                start = latest.get((step["urn"], step["op"]))
            if start is not None:
                ended[start] = position
        elif "policyEvent" in event:
            found = event["policyEvent"]
            message = _COLOURS.sub("", found["message"]).strip()
            violation = Violation(found["policyName"], found["enforcementLevel"], message, found.get("resourceUrn", ""))
            if violation not in violations:
                violations.append(violation)
    steps = [_step(metadata, start, ended.get(start)) for start, metadata in begun.items()]
    return Result(ok, output, steps, violations)


def _step(metadata: Mapping[str, Any], started: int, finished: int | None) -> Step:
    state = metadata.get("new") or metadata.get("old") or {}
    return Step(
        op=metadata["op"],
        urn=metadata["urn"],
        type=metadata["type"],
        name=metadata["urn"].split("::", 3)[3],
        diffs=tuple(metadata.get("diffs") or ()),
        inputs=state.get("inputs") or {},
        started=started,
        finished=finished,
    )
