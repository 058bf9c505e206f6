"""Turns many answers into one problem for each cause."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..knowledge.rules import ANY_ADDRESS
from ..topology import Answer, Cause, Ref
from ..topology.answers import MissingRule
from ..topology.spans import NOTHING, Spans, ports_of, spell
from .check import Problem, doubts, listed
from .findings import Level


@dataclass
class _Blockage:
    cause: Cause
    symptom: str
    sources: list[object] = field(default_factory=list)
    targets: list[object] = field(default_factory=list)
    closed: Spans = NOTHING


class Blockages:
    def __init__(self) -> None:
        self._found: dict[tuple[Level, Ref, str], _Blockage] = {}
        self._doubts: dict[Problem, None] = {}

    def add(self, answer: Answer, source: object, target: object, level: Level = "error", symptom: str = "") -> None:
        self._doubts.update(dict.fromkeys(doubts(answer)))
        for cause in answer.causes if answer.is_no else ():
            blockage = self._found.setdefault((level, cause.resource, cause.text), _Blockage(cause, symptom))
            blockage.sources.append(source)
            blockage.targets.append(target)
            blockage.closed |= cause.traffic

    def problems(self) -> Iterator[Problem]:
        for (level, resource, text), found in self._found.items():
            if level == "warning" and ("error", resource, text) in self._found:
                continue
            ports = f" ({spell(found.closed)})" if found.closed else ""
            message = f"{listed(found.sources)} cannot reach {listed(found.targets)}{ports}"
            rule = found.cause.missing_rule
            fix = " ".join(filter(None, (_rule_fix(rule, found.closed) if rule else "", found.cause.fix)))
            yield Problem(
                resource, message, fix, level, text, found.symptom, replace(found.cause, traffic=found.closed)
            )
        yield from self._doubts


def _rule_fix(rule: MissingRule, closed: Spans) -> str:
    if rule.peer:
        peer = f"referenced_security_group_id={_id_of(rule.peer)}"
    else:
        peer = f'cidr_{rule.family}="{ANY_ADDRESS[rule.family]}"'
    first, *others = ports_of(closed)
    ports = f'ip_protocol="{first.protocol}", from_port={first.first}, to_port={first.last}'
    if first.protocol == "all" or closed.size > 2**16:
        ports, others = 'ip_protocol="-1"', []
    resource = f"aws.vpc.SecurityGroup{rule.direction.capitalize()}Rule"
    likewise = f", and likewise for {listed(others)}" if others else ""
    return f"{resource}(..., security_group_id={_id_of(rule.group)}, {peer}, {ports}){likewise}."


def _id_of(group: Ref) -> str:
    return f'"{group.id}"' if group.id.startswith("sg-") else f"<{group.name}>"
