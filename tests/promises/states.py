"""The state of each example as a release deployed it, in states/VERSION/EXAMPLE.json.gz."""

import gzip
import json
from pathlib import Path

HERE = Path(__file__).parent
STATES = HERE / "states"
SURFACE = HERE / "surface.txt"
URNS = HERE / "urns.txt"


def read_state(path):
    return json.loads(gzip.decompress(path.read_bytes()))


def write_state(path, config, state):
    for resource in state["deployment"]["resources"]:
        resource.pop("sourcePosition", None)  # a path on the machine that recorded it
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps({"config": config, "state": state}).encode(), mtime=0))


def example_of(path):
    return path.name.partition(".")[0]


def lines_of(path):
    return set(path.read_text().splitlines()) if path.exists() else set()
