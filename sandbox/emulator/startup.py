"""Settings that must be in place before moto is imported."""

from __future__ import annotations

import gc
import os

from sandbox.emulator.client import ACCOUNT_ID


def prepare_moto() -> None:
    for name in [name for name in os.environ if name.startswith(("AWS_", "MOTO_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_ACCESS_KEY_ID="sandbox",
        AWS_SECRET_ACCESS_KEY="sandbox",
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        MOTO_ACCOUNT_ID=ACCOUNT_ID,
        MOTO_IAM_LOAD_MANAGED_POLICIES="true",
        MOTO_EC2_LOAD_DEFAULT_AMIS="false",  # a thousand images and their snapshots, in each region
    )
    # Start-up allocates large, long-lived tables, which frequent collections would walk again and again.
    gc.set_threshold(200_000, 50, 100)
