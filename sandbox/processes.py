"""Child processes that cannot outlive the process that started them."""

import contextlib
import os
import select
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from sandbox.errors import SandboxError

STARTUP_SECONDS = 180

# A watcher waits on a pipe that only the parent holds open. However the parent ends, even by SIGKILL, the pipe
# closes and the watcher ends its own process group, which holds the service and the service's children.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-'


class Service:
    """A background process in a session of its own, with its errors in a log file."""

    def __init__(self, name: str, command: Sequence[str | Path], *, env: Mapping[str, str], log: Path) -> None:
        self._name = name
        self._log = log
        with log.open("ab") as errors:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, name, *command],
                env=env,
                cwd=log.parent,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def first_line(self) -> str:
        """Waits for the line in which the service says where it listens."""
        assert self._process.stdout is not None
        if select.select([self._process.stdout], [], [], STARTUP_SECONDS)[0]:
            line: str = self._process.stdout.readline().decode().strip()
            if line:
                return line
        raise self.failure()

    def failure(self) -> SandboxError:
        return SandboxError(f"{self._name} did not start:\n{self._log.read_text(errors='replace')[-3000:]}")

    def stop(self) -> None:
        end_session(self._process.pid)
        with self._process:  # closes the pipes and waits
            pass


def end_session(leader: int) -> None:
    """Kills a child that was started in a new session, and everything that it started."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    # The engine gives each plugin a process group of its own, but they stay in its session.
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if os.getsid(int(entry.name)) == leader:
                os.kill(int(entry.name), signal.SIGKILL)


def run_to_end(
    command: Sequence[str | Path], *, cwd: str | Path | None, env: Mapping[str, str], timeout: float | None
) -> subprocess.CompletedProcess[str]:
    """Runs a command and captures its output. Nothing that it started is left, even after Ctrl-C or a timeout."""
    with subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        finally:
            end_session(process.pid)
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)
