"""Records what the engine shows a policy pack, and reduces a recording to what two runs should agree on."""

import json
import re
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "programs"
_SHARED = Path(__file__).resolve().parents[3] / "shared"

# What differs from run to run, or from one emulator to another.
_VARYING = [
    (r"urn:pulumi:[^:]+::[^:]+::", ""),
    (r"\b(vpc|subnet|sg|sgr|sgrule|lt|ami)-[0-9a-f]{8,17}\b", r"\1-ID"),
    (r"-[0-9a-f]{6,7}\b", "-RANDOM"),
    (r"https://127\.0\.0\.1:\d+", "ENDPOINT"),
    (r'(certificate-authority-data\\*": ?\\*")[^"\\]+', r"\1CA"),
    (r"v\d+\.\d+\.\d+-eksbuild\.\d+", "VERSION"),
]


def shared(path):
    if not (_SHARED / path).exists():
        pytest.skip(f"../shared/{path} is not here")
    return _SHARED / path


def load(path):
    return json.loads(shared(path).read_text())


def record(operation, folder):
    path = folder / "recording.json"
    result = operation(policy_pack=PROGRAMS / "recorder", env={"RECORDING": str(path)})
    return json.loads(path.read_text()), result


def eks_resources(recording):
    """By URN: the inputs, options and dependencies of every eks component and all that is inside one."""
    text = json.dumps(recording)
    for pattern, replacement in _VARYING:
        text = re.sub(pattern, replacement, text)
    recording = json.loads(text)
    in_stack = {resource["urn"]: resource for resource in recording["analyzeStack"]["resources"]}
    summary = {}
    for resource in recording["analyze"]:
        if resource["urn"].startswith("eks:index:"):
            final = in_stack[resource["urn"]]
            provider = resource["type"].startswith("pulumi:providers:")
            left_out = {"userData", *(["version"] if provider else [])}  # the recordings have no user data
            summary[resource["urn"]] = {
                "inputs": {key: value for key, value in resource.get("properties", {}).items() if key not in left_out},
                "ignoreChanges": resource["options"].get("ignoreChanges"),
                "provider": resource.get("provider", {}).get("name"),
                "dependencies": sorted(final.get("dependencies", [])),
                "propertyDependencies": {
                    key: sorted(value["urns"])
                    for key, value in final.get("propertyDependencies", {}).items()
                    if value and key not in left_out
                },
                "outputs": sorted(final.get("properties", {})) if resource["type"].startswith("eks:") else None,
            }
    return summary
