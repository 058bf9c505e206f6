"""What `check` and `doctor` found, ready for any format."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..checks import CHECKS, Finding, Settings
from ..checks.findings import NOT_VERIFIED
from ..checks.outbound import IPV6_EGRESS
from ..topology import Topology
from .failures import FOUND_ERRORS

_LEVEL_ORDER = ("error", "warning", "unverified")


@dataclass(frozen=True)
class Entry:
    finding: Finding
    commands: tuple[str, ...] = ()  # shell commands that apply its fix

    @property
    def message(self) -> str:
        """All but the fix, as one paragraph."""
        finding = self.finding
        blocker, symptom = finding.blocked_by, finding.symptom
        parts = (f"{finding.message}.", blocker and f"Blocked by {blocker}.", symptom and f"You'd see: {symptom}")
        return " ".join(filter(None, ("not verified:" if finding.level == "unverified" else "", *parts)))

    @property
    def fix(self) -> str:
        return "\n".join(filter(None, (self.finding.fix, *self.commands)))

    @property
    def resource(self) -> str:
        return self.finding.resource_id or self.finding.resource


@dataclass(frozen=True)
class Report:
    subject: str  # what was examined, in words
    topology: Topology
    entries: tuple[Entry, ...]
    file: str | None = None  # the path that was read, if any

    @property
    def exit_code(self) -> int:
        return FOUND_ERRORS if any(entry.finding.level == "error" for entry in self.entries) else 0


def arranged(entries: Iterable[Entry], settings: Settings) -> tuple[Entry, ...]:
    """The gravest first, and within a level what breaks the cluster before what leaves it too open."""

    def rank(entry: Entry) -> tuple[int, bool, bool]:
        check = CHECKS[entry.finding.check]
        # Missing IPv6 egress blocks every other flow too, and its fix mends them all.
        return _LEVEL_ORDER.index(entry.finding.level), check.kind == "security", check is not IPV6_EGRESS

    return tuple(sorted(_gated(entries, settings), key=rank))


def _gated(entries: Iterable[Entry], settings: Settings) -> Iterator[Entry]:
    """As in the pack, a mandatory not-verified fails on whatever could not be seen."""
    is_strict = settings.blocks(NOT_VERIFIED)
    for entry in entries:
        finding = entry.finding
        if is_strict and finding.level == "unverified":
            finding = replace(finding, level="error", message=f"not verified: {finding.message}")
        yield replace(entry, finding=finding)
