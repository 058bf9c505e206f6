"""The programs that the sandbox needs from conda-forge, installed on first use."""

import asyncio
import fcntl
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sandbox.errors import SandboxError

HOME = Path(sys.prefix) / "sandbox"


@dataclass(frozen=True)
class Tool:
    """Pinned conda-forge packages that share a folder."""

    packages: Mapping[str, str]

    @property
    def folder(self) -> Path:
        return HOME / "+".join(f"{name}-{version}" for name, version in self.packages.items())

    def install(self) -> Path:
        """Installs the packages unless they are there, and returns their folder."""
        finished = self.folder / ".installed"
        if finished.exists():
            return self.folder
        HOME.mkdir(parents=True, exist_ok=True)
        with (HOME / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not finished.exists():  # another process may have done it while this one waited
                shutil.rmtree(self.folder, ignore_errors=True)
                self._download()
                finished.touch()
        return self.folder

    def _download(self) -> None:
        import rattler  # slow to import, and needed only once

        specs = [f"{name}=={version}" for name, version in self.packages.items()]

        async def download() -> None:
            records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
            # These are Go programs, which run without their declared dependencies (a second Python among them).
            wanted = [record for record in records if record.name.normalized in self.packages]
            megabytes = sum(record.size or 0 for record in wanted) // 10**6
            print(f"Installing {', '.join(specs)} from conda-forge ({megabytes} MB)", file=sys.stderr, flush=True)
            await rattler.install(wanted, self.folder, show_progress=True)

        try:
            asyncio.run(download())
        except Exception as error:
            raise SandboxError(f"Could not install {', '.join(specs)} from conda-forge: {error}") from error


PULUMI = Tool({"pulumi-core": "3.125.0", "pulumi-sdk-python": "3.125.0"})
TERRAFORM_AWS = Tool({"terraform-provider-aws": "6.46.0"})
KUBERNETES = Tool({"kubernetes-server": "1.34.3", "etcd": "3.4.16"})


def install(*, kubernetes: bool = False) -> None:
    """Installs everything that a sandbox will need."""
    for tool in (PULUMI, TERRAFORM_AWS, *([KUBERNETES] if kubernetes else [])):
        tool.install()


def terraform_provider() -> Path:
    """The executable of the Terraform AWS provider."""
    return next(TERRAFORM_AWS.install().glob("plugins/**/terraform-provider-aws_v*"))
