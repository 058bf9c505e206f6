"""The recorded stacks that are kept beside the repository."""

import json
from pathlib import Path

import pytest

from pulumi_safe_eks.readers.records import Record, decode_properties

ROOT = Path(__file__).parents[2]
CORPUS = ROOT.parent / "shared" / "corpus"
needs_corpus = pytest.mark.skipif(not CORPUS.is_dir(), reason="the recorded stacks are not beside this checkout")

# Labelled broken, but it works: its CNI has the node's role, and AmazonEKSWorkerNodePolicy on that role allows the
# two actions that the stale policy lacks. It gets a warning. The same policy on a role of its own is blocked.
# Source: that policy in moto/iam/aws_managed_policies.py, which tests/knowledge/test_managed_policies.py reads.
MISLABELLED = "stale-ipv6-cni-policy"


def recording(name):
    return json.loads((CORPUS / f"{name}.json").read_text())


def records_in(calls):
    inputs = {call["urn"]: decode_properties(call.get("properties", {})) for call in calls["analyze"]}
    return [
        Record(
            each["urn"],
            each["type"],
            each["name"],
            inputs[each["urn"]],
            decode_properties(each.get("properties", {})),
            parent=each.get("parent"),
            provider=each.get("provider", {}).get("urn"),
            dependencies=tuple(each.get("dependencies", ())),
            property_dependencies={
                k: tuple(v.get("urns", ())) for k, v in each.get("propertyDependencies", {}).items()
            },
        )
        for each in calls["analyzeStack"]["resources"]
    ]
