"""Kubernetes versions. The table is fixed, so that no test depends on the day it runs."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from sandbox.emulator.call import Call, Json
from sandbox.emulator.eks.state import Eks, invalid, operation


class Support(NamedTuple):
    status: str
    released: str
    standard_ends: str
    extended_ends: str


VERSIONS = {
    "1.37": Support("STANDARD_SUPPORT", "2026-10-01", "2027-12-01", "2028-12-01"),
    "1.36": Support("STANDARD_SUPPORT", "2026-06-02", "2027-08-02", "2028-08-02"),
    "1.35": Support("STANDARD_SUPPORT", "2026-01-27", "2027-03-27", "2028-03-27"),
    "1.34": Support("EXTENDED_SUPPORT", "2025-10-02", "2026-12-02", "2027-12-02"),
    "1.33": Support("EXTENDED_SUPPORT", "2025-05-29", "2026-07-29", "2027-07-29"),
    "1.32": Support("EXTENDED_SUPPORT", "2025-01-23", "2026-03-23", "2027-03-23"),
    "1.31": Support("UNSUPPORTED", "2024-09-26", "2025-11-26", "2026-11-26"),
}
SUPPORTED = [version for version, support in VERSIONS.items() if support.status != "UNSUPPORTED"]
DEFAULT_VERSION = "1.36"


def minor(version: str) -> int:
    """The minor number of a version that EKS offers."""
    if version not in SUPPORTED:
        raise invalid(f"unsupported Kubernetes version {version}")
    return int(version.split(".")[1])


def _timestamp(day: str) -> float:
    return datetime.fromisoformat(f"{day}T00:00:00+00:00").timestamp()


@operation("DescribeClusterVersions")
def describe_cluster_versions(call: Call, eks: Eks) -> Json:
    params = call.params
    status = params.get("versionStatus") or params.get("status", "").upper().replace("-", "_")
    names = params.get("clusterVersions") or (VERSIONS if params.get("includeAll") or status else SUPPORTED)
    return {
        "clusterVersions": [
            {
                "clusterVersion": version,
                "clusterType": "eks",
                "defaultPlatformVersion": "eks.1",
                "defaultVersion": version == DEFAULT_VERSION,
                "kubernetesPatchVersion": f"{version}.0",
                "releaseDate": _timestamp(support.released),
                "endOfStandardSupportDate": _timestamp(support.standard_ends),
                "endOfExtendedSupportDate": _timestamp(support.extended_ends),
                "status": support.status.lower().replace("_", "-"),
                "versionStatus": support.status,
            }
            for version, support in VERSIONS.items()
            if version in names
            and status in ("", support.status)
            and (version == DEFAULT_VERSION or not params.get("defaultOnly"))
        ]
    }
