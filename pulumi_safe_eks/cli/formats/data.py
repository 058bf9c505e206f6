"""JSON and SARIF, both in ASCII, so that no pipe's encoding can spoil them."""

import hashlib
import json
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

from ...checks import CHECKS, Check, Settings
from ..report import Entry, Report
from . import printable

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_SARIF_LEVELS = {"error": "error", "warning": "warning", "unverified": "note"}


def as_json(report: Report) -> str:
    findings = [
        {
            "check": entry.finding.check,
            "level": entry.finding.level,
            "cluster": entry.finding.cluster,
            "resource": entry.resource,
            "message": entry.message,
            "fix": entry.fix,
        }
        for entry in report.entries
    ]
    return json.dumps({"findings": findings}, indent=2)


def as_sarif(report: Report) -> str:
    driver = {"name": "safe-eks", "version": version("pulumi-safe-eks"), "rules": list(map(_rule, CHECKS.values()))}
    run = {"tool": {"driver": driver}, "results": [_result(entry, report.file) for entry in report.entries]}
    return json.dumps({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(check: Check) -> dict[str, object]:
    return {
        "id": check.name,
        "shortDescription": _message(check.summary),
        "fullDescription": _message(check.reason),
        "help": _message(check.fix),
        "defaultConfiguration": {
            "enabled": Settings().enforcement_of(check.name) != "disabled",
            "level": "error" if check.enforcement == "mandatory" else "warning",
        },
        "properties": {"tags": [check.kind]},
    }


def _result(entry: Entry, file: str | None) -> dict[str, object]:
    finding = entry.finding
    location: dict[str, object] = {
        "logicalLocations": [{"name": finding.resource, "fullyQualifiedName": entry.resource, "kind": "resource"}]
    }
    if file:
        path = Path(file)
        uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": {"startLine": 1}}
    identity = json.dumps([finding.check, finding.cluster, entry.resource, finding.message])
    text = " ".join(filter(None, (finding.cluster and f"{finding.cluster}:", entry.message, finding.fix)))
    return {
        "ruleId": finding.check,
        "ruleIndex": list(CHECKS).index(finding.check),
        "level": _SARIF_LEVELS[finding.level],
        "message": _message(text),
        "locations": [location],
        "partialFingerprints": {"finding/v1": hashlib.sha256(identity.encode()).hexdigest()},
        "properties": {"cluster": finding.cluster, "fix": entry.fix},
    }


def _message(text: str) -> dict[str, str]:
    """Even in SARIF's plain text, [a](b) is a link and {0} a placeholder."""
    return {"text": printable(text).replace("](", "] (").replace("{", "{{").replace("}", "}}")}
