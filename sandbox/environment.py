"""The environment of a sandbox: nothing of the user's credentials or state gets in."""

import os
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path

ACCOUNT_ID = "123456789012"
KUBERNETES_TOKEN = "sandbox-admin"

_DROPPED_PREFIXES = ("AWS_", "PULUMI_", "KUBE", "HELM_", "TF_", "ETCD_", "BOTO_", "MOTO_")

# The engine runs `pip list` before every program, only to learn which plugins to download. The sandbox downloads
# none, and an empty answer saves a second a run.
_PYTHON = """\
case "$*" in "-m pip list"*) echo "[]"; exit;; esac
exec {python} "$@"
"""

_AWS_CLI = f"""\
case "$*" in
  --version) echo "aws-cli/2.99.0 sandbox";;
  *"eks get-token"*) echo '{{"kind": "ExecCredential", "apiVersion": "client.authentication.k8s.io/v1beta1",
    "status": {{"token": "{KUBERNETES_TOKEN}"}}}}';;
  *) echo "The sandbox's aws command knows only --version and eks get-token. Use boto3 for the rest." >&2; exit 2;;
esac
"""


def without_user_settings(inherited: Mapping[str, str]) -> dict[str, str]:
    """Drops whatever could point a command at a real account, backend, cluster or proxy."""
    return {
        name: value
        for name, value in inherited.items()
        if not name.startswith(_DROPPED_PREFIXES) and not name.lower().endswith("_proxy")
    }


def write_script(path: Path, body: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}")
    path.chmod(0o755)
    return path


def write_python_command(path: Path, python: Path) -> Path:
    """Writes the command through which the engine starts programs and policy packs."""
    return write_script(path, _PYTHON.format(python=shlex.quote(str(python))))


def create_environment(folder: Path, *, region: str, pulumi: Path) -> dict[str, str]:
    """Returns the variables of a sandbox that lives in `folder`, and makes the files that they name."""
    for name in ("aws-config", "aws-credentials", "kubeconfig"):
        (folder / name).touch()
    (folder / "state").mkdir()
    write_script(folder / "bin" / "aws", _AWS_CLI)
    path = [folder / "bin", pulumi / "bin", Path(sys.executable).parent, os.environ.get("PATH", os.defpath)]
    return without_user_settings(os.environ) | {
        "PATH": os.pathsep.join(map(str, path)),
        "NO_PROXY": "127.0.0.1,localhost",  # macOS has proxy settings outside the environment
        "AWS_ACCESS_KEY_ID": "sandbox",
        "AWS_SECRET_ACCESS_KEY": "sandbox",
        "AWS_REGION": region,
        "AWS_DEFAULT_REGION": region,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(folder / "aws-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "aws-credentials"),
        "KUBECONFIG": str(folder / "kubeconfig"),
        "PULUMI_HOME": str(folder / "pulumi"),
        "PULUMI_BACKEND_URL": f"file://{folder / 'state'}",
        "PULUMI_CONFIG_PASSPHRASE": "sandbox",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_IGNORE_AMBIENT_PLUGINS": "true",
        "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS": "true",
        "PULUMI_PYTHON_CMD": str(write_python_command(folder / "bin" / "sandbox-python", Path(sys.executable))),
    }
