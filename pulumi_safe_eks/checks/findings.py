"""What the checks report."""

from dataclasses import dataclass, field
from typing import Literal

from ..topology import Cause

Level = Literal["error", "warning", "unverified"]

NOT_VERIFIED = "not-verified"
CONNECTIVITY_WARNINGS = "connectivity-warnings"


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    cluster: str  # empty where it concerns no one cluster
    resource: str  # the name that a waiver gives
    resource_id: str  # a URN or an AWS id
    message: str  # for "unverified", the thing that is not known
    blocked_by: str = ""
    symptom: str = ""
    fix: str = ""
    cause: Cause | None = field(default=None, repr=False, compare=False)  # for tools; it may hold secrets

    def __str__(self) -> str:
        message = f"not verified: {self.message}" if self.level == "unverified" else self.message
        rows = (
            ("Blocked by", self.blocked_by and f"{self.blocked_by}."),
            ("You'd see", self.symptom),
            ("Fix", self.fix),
        )
        lines = [f"{self.cluster}: {message}." if self.cluster else f"{message[:1].upper()}{message[1:]}."]
        return "\n".join(lines + [f"  {label:<12}{text}" for label, text in rows if text])
