"""Settings and shortcuts that must be in place before moto's services are imported."""

from __future__ import annotations

import gc
import os
from functools import cache
from typing import Any
from unittest.mock import patch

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
    _share_region_lists()
    _import_ec2_without_offerings()
    _load_managed_policies_once()


def _share_region_lists() -> None:
    """moto asks a new session for each list of regions, and each session parses botocore's endpoint table again."""
    import boto3
    import botocore.session

    regions = cache(botocore.session.get_session().get_available_regions)

    def get_available_regions(_: Any, service_name: str, partition_name: str = "aws", **options: Any) -> list[str]:
        return list(regions(service_name, partition_name, **options))

    boto3.Session.get_available_regions = get_available_regions


def _import_ec2_without_offerings() -> None:
    """moto loads the instance type offerings of every zone on import. Load a region's when it is asked for."""
    from moto.utilities import utils

    load = utils.load_resource

    class Offerings(dict[str, Any]):
        def __init__(self, location_type: str) -> None:
            self.location_type = location_type

        def __missing__(self, region: str) -> Any:
            try:
                offerings = load(f"ec2/resources/instance_type_offerings/{self.location_type}/{region}.json")
            except FileNotFoundError:
                offerings = []
            return self.setdefault(region, [offer | {"LocationType": self.location_type} for offer in offerings])

        def get(self, region: str, default: Any = None) -> Any:
            return self[region]

    with patch.object(utils, "load_resource", lambda path: [] if "instance_type_offerings" in path else load(path)):
        from moto.ec2.models.instance_types import INSTANCE_TYPE_OFFERINGS

    INSTANCE_TYPE_OFFERINGS.update({kind: Offerings(kind) for kind in INSTANCE_TYPE_OFFERINGS})


def _load_managed_policies_once() -> None:
    """moto builds 1,600 policies on the first call to any service, and again after each reset."""
    from moto.iam import models

    build = models.IAMBackend._init_aws_policies
    by_partition: dict[str, list[Any]] = {}

    def policies(iam: Any) -> list[Any]:
        if iam.partition not in by_partition:
            by_partition[iam.partition] = build(iam)
        for policy in by_partition[iam.partition]:
            policy.attachment_count = 0
        return by_partition[iam.partition]

    patch.object(models.IAMBackend, "_init_aws_policies", policies).start()
    # This only notes when a key was last used, and it is what makes every service load IAM.
    patch.object(models, "mark_account_as_visited", lambda **_: None).start()
