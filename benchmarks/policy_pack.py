"""What the policy pack costs, beside packs that do nothing.

    python -m benchmarks.policy_pack [--rounds N]

Runs are interleaved and the least time of each kind is kept, so that other load on the machine counts for little.
"""

import argparse
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.json_format import ParseDict
from pulumi.runtime.proto import analyzer_pb2, analyzer_pb2_grpc
from pulumi_policy import StackValidationPolicy

from pulumi_safe_eks.policy import policies
from pulumi_safe_eks.readers.records import UNKNOWN, UNKNOWN_MARKERS, Record, Secret
from sandbox import Sandbox

ROOT = Path(__file__).parent.parent
PACK = ROOT / "policy"
RECORDER = ROOT / "tests" / "policy" / "recorder"
CLONED = ROOT / "tests" / "policy" / "ec2_only"

_IDLE_PACK = """
from pulumi_policy import PolicyPack, ResourceValidationPolicy, StackValidationPolicy

idle = [StackValidationPolicy(f"idle-{{n}}", "Nothing.", lambda *_: None) for n in range({stack_policies})]
PolicyPack("idle", [ResourceValidationPolicy("idle", "Nothing.", lambda *_: None), *idle])
"""


@dataclass(frozen=True, order=True)
class Cost:
    cpu_seconds: float
    megabytes: float


@dataclass(frozen=True)
class Requests:
    each: list[analyzer_pb2.AnalyzeRequest]
    stack: analyzer_pb2.AnalyzeStackRequest


def idle_pack(folder: Path, stack_policies: int) -> Path:
    folder.mkdir()
    (folder / "PulumiPolicy.yaml").write_text("runtime: python\n")
    (folder / "__main__.py").write_text(_IDLE_PACK.format(stack_policies=stack_policies))
    return folder


def on_the_wire(value: object) -> Any:
    if isinstance(value, Secret):
        return on_the_wire(value.value)
    if isinstance(value, Mapping):
        return {key: on_the_wire(item) for key, item in value.items()}
    if isinstance(value, list):
        return [on_the_wire(item) for item in value]
    return min(UNKNOWN_MARKERS) if value is UNKNOWN else value


def requests_for(records: list[Record], clusters: int) -> Requests:
    """The engine's requests for a stack that holds the recorded one many times, under other names."""
    each, resources = [], []
    for record in records:
        head = {"urn": record.urn, "type": record.type, "name": record.name}
        sources = {key: {"urns": urns} for key, urns in record.property_dependencies.items()}
        links = {"parent": record.parent, "dependencies": record.dependencies, "propertyDependencies": sources}
        each.append(head | {"properties": on_the_wire(record.inputs)})
        resources.append({**head, **links, "properties": on_the_wire(record.outputs)})
    text, requests = json.dumps([each, resources]), Requests([], analyzer_pb2.AnalyzeStackRequest())
    for number in range(clusters):
        each, resources = json.loads(text.replace("urn:pulumi:", f"urn:pulumi:{number}").replace("prod", f"c{number}x"))
        requests.each.extend(ParseDict(call, analyzer_pb2.AnalyzeRequest()) for call in each)
        requests.stack.resources.extend(ParseDict(call, analyzer_pb2.AnalyzerResource()) for call in resources)
    return requests


def serve(pack: Path, requests: Requests) -> Cost:
    """Starts the pack as the engine does, and measures its process."""
    command = [sys.executable, "-u", "-m", "pulumi.policy", "127.0.0.1:1", "."]
    with subprocess.Popen(command, cwd=pack, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            options = [("grpc.max_receive_message_length", -1), ("grpc.enable_http_proxy", 0)]
            with grpc.insecure_channel(f"127.0.0.1:{int(process.stdout.readline())}", options) as channel:
                analyzer = analyzer_pb2_grpc.AnalyzerStub(channel)
                for request in requests.each:
                    analyzer.Analyze(request)
                diagnostics = analyzer.AnalyzeStack(requests.stack).diagnostics
            # A pack that gave up would be quick too.
            assert not [
                d for d in diagnostics if d.enforcementLevel == analyzer_pb2.MANDATORY or "verified" in d.policyName
            ]
            peak = Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]
        finally:
            process.kill()
        usage = os.wait4(process.pid, 0)[2]
    return Cost(usage.ru_utime + usage.ru_stime, int(peak) / 1024)


def time_previews(box: Sandbox, packs: list[Path], rounds: int) -> list[float]:
    stack = box.stack(ROOT / "examples" / "quickstart")
    times: list[list[float]] = [[] for _ in packs]
    for _ in range(rounds):
        for pack, taken in zip(packs, times, strict=True):
            start = time.perf_counter()
            stack.preview(pack)
            taken.append(time.perf_counter() - start)
    return [min(taken) for taken in times]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=12, help="previews with each pack; a sixth as many at scale")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with Sandbox() as box:
            box.stack(CLONED).preview(RECORDER, env={"RECORDING": str(folder / "records")})
            idle_preview, preview = time_previews(box, [idle_pack(folder / "one", 0), PACK], rounds)
        records = pickle.loads((folder / "records").read_bytes())
        ten, hundred = requests_for(records, 10), requests_for(records, 100)
        as_many = idle_pack(folder / "many", sum(isinstance(policy, StackValidationPolicy) for policy in policies()))
        runs = [(serve(PACK, ten), serve(as_many, hundred), serve(PACK, hundred)) for _ in range(max(rounds // 6, 1))]
    small, idle, large = (min(costs) for costs in zip(*runs, strict=True))
    print(f"quickstart preview: {preview:.2f} s, and {idle_preview:.2f} s with one policy that does nothing")
    print(
        f"100 clusters, {len(hundred.each)} resources: {large.cpu_seconds:.1f} s of CPU; idle, {idle.cpu_seconds:.1f}"
    )
    print(f"10 clusters: {small.cpu_seconds:.1f} s of CPU")
    targets = (
        ("preview, over a pack that does nothing", preview / idle_preview, 1.1),
        ("100 clusters, over as many idle policies", large.cpu_seconds / idle.cpu_seconds, 1.5),
        ("100 clusters, over 10", large.cpu_seconds / small.cpu_seconds, 12),
        ("100 clusters, peak megabytes", large.megabytes, 500),
    )
    for label, figure, most in targets:
        print(f"{label:<42}{figure:>8.2f}  at most {most}{'' if figure <= most else '  MISSED'}")
    return 0 if all(figure <= most for _, figure, most in targets) else 1


if __name__ == "__main__":
    sys.exit(main())
