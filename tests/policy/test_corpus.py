import subprocess
import sys

import pytest

from pulumi_safe_eks.checks import CHECKS, run_checks
from pulumi_safe_eks.readers.stack import read_stack
from tests.policy.corpus import CORPUS, MISLABELLED, ROOT, needs_corpus, recording, records_in

pytestmark = needs_corpus


@pytest.mark.engine
def test_replay_judges_all_but_the_disputed_recording_as_labelled():
    replay = subprocess.run([sys.executable, CORPUS / "replay", ROOT / "policy"], capture_output=True, text=True)
    *verdicts, _ = replay.stdout.splitlines()
    assert len(verdicts) == len([*CORPUS.glob("*.preview.json"), *CORPUS.glob("*.up.json")]), replay.stderr
    assert [line for line in verdicts if not line.endswith(": right")] == [
        f"{MISLABELLED}.preview: missed cni-permissions"
    ]


def test_the_stale_policy_warns_and_blocks_once_the_worker_policy_is_gone():
    def levels(records):
        return [f.level for f in run_checks(read_stack(records)) if f.check == "cni-permissions"]

    records = records_in(recording(f"{MISLABELLED}.preview"))
    assert levels(records) == ["warning"]
    assert levels([record for record in records if "WorkerNodePolicy" not in record.name]) == ["error"]


@pytest.mark.parametrize(
    "name", ["healthy-ipv6-fargate.preview", "healthy-ipv6-fargate.up", "healthy-isolated.preview"]
)
def test_a_healthy_stack_is_verified_in_full(name):
    findings = run_checks(read_stack(records_in(recording(name))))
    assert [str(finding) for finding in findings if CHECKS[finding.check].kind != "security"] == []


@pytest.mark.parametrize("name", ["healthy-isolated", "ipv6-pulumi-eks", "inline-and-standalone-rules"])
def test_a_providers_defaults_read_as_absent(name):
    """The real provider adds its schema's defaults to the inputs. A preview's known outputs hold the same ones."""

    def with_defaults(given, planned):
        if not isinstance(given, dict) or not isinstance(planned, dict):
            return given
        defaults = {key: value for key, value in planned.items() if isinstance(value, bool) or value in ("", 0, None)}
        return {"__defaults": list(defaults), **defaults} | {
            k: with_defaults(v, planned.get(k)) for k, v in given.items()
        }

    calls = recording(f"{name}.preview")
    before = run_checks(read_stack(records_in(calls)))
    planned = {each["urn"]: each.get("properties") for each in calls["analyzeStack"]["resources"]}
    for call in calls["analyze"]:
        call["properties"] = with_defaults(call.get("properties", {}), planned[call["urn"]])
    assert run_checks(read_stack(records_in(calls))) == before
