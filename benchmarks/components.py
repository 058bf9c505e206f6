"""What the components add to a preview, how they scale, and how many slow AWS steps a deployment takes in a row.

.venv/bin/python -m benchmarks.components [ROUNDS]
"""

import sys
import time
from collections import Counter
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

from sandbox import Sandbox
from sandbox.stack import Stack

HERE = Path(__file__).parent
QUICKSTART = HERE.parent / "examples" / "quickstart"
SLOW = {
    "aws:eks/cluster:Cluster",
    "aws:eks/nodeGroup:NodeGroup",
    "aws:eks/fargateProfile:FargateProfile",
    "aws:eks/addon:Addon",
}
LEAST_SLOW_STEPS = 4  # the control plane, the CNI that nodes need, the nodes, and the CoreDNS that needs them


def preview_seconds(stacks: list[Stack], rounds: int) -> list[float]:
    """Medians. The stacks take turns, so that a busy machine slows them alike."""
    times: list[list[float]] = [[] for _ in stacks]
    for _ in range(rounds):
        for stack, samples in zip(stacks, times, strict=True):
            start = time.perf_counter()
            stack.preview()
            samples.append(time.perf_counter() - start)
    return [median(samples) for samples in times]


def report(what: str, ours: float, yardstick: float, unit: str, most: float) -> bool:
    ratio = ours / yardstick
    print(f"{what}: {ours:.4g} / {yardstick:.4g} {unit} = {ratio:.2f} (at most {most})", flush=True)
    return ratio <= most


def against_hand_written(box: Sandbox, rounds: int) -> bool:
    stacks = [box.stack(QUICKSTART), box.stack(HERE / "programs" / "by_hand")]
    ours, theirs = (Counter(s.type for s in stack.preview().steps if "safe-eks:" not in s.type) for stack in stacks)
    if ours != theirs:
        sys.exit(f"programs/by_hand lacks {dict(ours - theirs)} and has {dict(theirs - ours)} too many. Update it.")
    library, by_hand = preview_seconds(stacks, rounds)
    return report("Quickstart's preview / the same resources by hand", library, by_hand, "s", 1.1)


def scaling(box: Sandbox, rounds: int) -> bool:
    files = {count: box.folder / f"memory-{count}" for count in (50, 5)}
    program = HERE / "programs" / "node_groups"
    stacks = [box.stack(program, config={"groups": count, "memoryFile": str(file)}) for count, file in files.items()]
    many, few = preview_seconds(stacks, rounds)
    peak_many, peak_few = (int(file.read_text()) / 1024 for file in files.values())
    fast = report("Preview of 50 node groups / of 5", many, few, "s", 10)
    return report("The program's peak memory, 50 node groups / 5", peak_many, peak_few, "MiB", 10) and fast


def slowest_chain(resources: list[dict[str, Any]]) -> tuple[str, ...]:
    by_urn = {resource["urn"]: resource for resource in resources}

    @cache
    def chain(urn: str) -> tuple[str, ...]:
        resource = by_urn[urn]
        before = max(map(chain, resource.get("dependencies", ())), key=len, default=())
        return (*before, urn.rpartition("::")[2]) if resource["type"] in SLOW else before

    return max(map(chain, by_urn), key=len)


def slow_steps(box: Sandbox) -> bool:
    stack = box.stack(QUICKSTART)
    stack.up()
    chain = slowest_chain(stack.export()["deployment"]["resources"])
    return report(f"Slow steps in a row ({', '.join(chain)}) / least", len(chain), LEAST_SLOW_STEPS, "steps", 1)


def main() -> int:
    rounds = int(sys.argv[1]) if len(sys.argv) > 1 else 15
    with Sandbox() as box:
        met = [against_hand_written(box, rounds), scaling(box, max(1, rounds // 3)), slow_steps(box)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
