"""python -m sandbox"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sandbox

pytestmark = pytest.mark.engine

SANDBOX = [sys.executable, "-m", "sandbox"]
ENV = {**os.environ, "PYTHONPATH": str(Path(sandbox.__file__).parent.parent)}


def test_a_lone_pulumi_up_needs_no_stack_and_leaves_no_settings(program):
    folder = program('pulumi.export("partition", aws.get_partition().partition)')
    (folder / "Pulumi.yaml").write_text("name: lone\nruntime: python\n")
    command = [*SANDBOX, "--region", "us-gov-west-1", "--", "pulumi", "up", "--yes", "--skip-preview", "--stack", "x"]
    done = subprocess.run(command, cwd=folder, env=ENV, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert 'partition: "aws-us-gov"' in done.stdout
    assert [path.name for path in folder.glob("*.yaml")] == ["Pulumi.yaml"]


def test_the_exit_code_is_the_commands():
    assert subprocess.run([*SANDBOX, "--", "sh", "-c", "exit 7"], env=ENV, check=False).returncode == 7


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_stops_what_was_started(stop):
    script = "import json, os, sys; print(json.dumps(dict(os.environ)), flush=True); sys.stdin.read()"
    command = [*SANDBOX, "--", sys.executable, "-c", script]
    with subprocess.Popen(command, env=ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        env = json.loads(process.stdout.readline())
        folder = Path(env["PULUMI_HOME"]).parent
        addresses = {
            socket.AF_INET: ("127.0.0.1", int(env["AWS_ENDPOINT_URL"].rpartition(":")[2])),
            socket.AF_UNIX: str(folder / "plugins.sock"),
        }
        assert all(listens(*each) for each in addresses.items())
        process.send_signal(stop)
        process.wait()
    deadline = time.monotonic() + 30
    while any(listens(*each) for each in addresses.items()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    if stop == signal.SIGTERM:
        assert (process.returncode, folder.exists()) == (128 + stop, False)
    shutil.rmtree(folder, ignore_errors=True)


def listens(family, address):
    with socket.socket(family) as connection:
        return connection.connect_ex(address) == 0
