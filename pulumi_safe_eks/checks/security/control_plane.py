"""The endpoint, logs, keys, version and authentication."""

from collections.abc import Iterator
from datetime import date

from ...knowledge.limits import CONTROL_PLANE_LOG_TYPES
from ...knowledge.versions import OLDEST_CREATABLE, SUPPORT
from ...topology import Cluster
from ...topology.filters import PUBLIC_ADDRESSES
from ...topology.spans import addresses, union
from ..check import Problem, Scope, listed
from .rule import require, security_check

_SETTINGS = "the control plane's settings"


@security_check(
    "open-endpoint",
    "The public endpoint is not open to the whole internet.",
    "With no allow-list, EKS admits 0.0.0.0/0, and one leaked credential is enough from anywhere.",
    "List your own ranges in public_access_cidrs, or turn the public endpoint off.",
)
def _open_endpoint(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    if cluster.public_endpoint is False:
        return
    world = any(
        not public - union(addresses(p.cidr) for p in cluster.public_cidrs if p.cidr and p.family == family)
        for family, public in PUBLIC_ADDRESSES.items()
    )
    known = cluster.public_endpoint and (world or all(peer.cidr or peer.range_of for peer in cluster.public_cidrs))
    yield from require(
        not world if known else None,
        cluster.ref,
        "the API is open to the whole internet",
        "the public endpoint's allow-list",
    )


@security_check(
    "public-endpoint",
    "The public endpoint is off.",
    "An API that only the VPC and connected networks reach does not rest on an allow-list.",
    "Turn the public endpoint off, and reach the API over a VPN or from inside the VPC.",
    "advisory",
)
def _public_endpoint(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    off = None if cluster.public_endpoint is None else not cluster.public_endpoint
    return require(off, cluster.ref, "the API has a public endpoint", _SETTINGS)


@security_check(
    "audit-logs",
    "The control plane writes its audit log.",
    "Without it there is no record of who did what in the cluster.",
    'Add "audit" to enabled_cluster_log_types.',
)
def _audit_logs(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    on = None if cluster.log_types is None else "audit" in cluster.log_types
    return require(on, cluster.ref, "the audit log is off", _SETTINGS)


@security_check(
    "control-plane-logs",
    "The control plane writes its other four logs.",
    "They explain failed logins and failed scheduling, at the price of their storage.",
    "Add them to enabled_cluster_log_types.",
    "advisory",
)
def _control_plane_logs(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    off = [name for name in CONTROL_PLANE_LOG_TYPES if name not in (*(cluster.log_types or ()), "audit")]
    return require(
        None if cluster.log_types is None else not off, cluster.ref, f"these logs are off: {listed(off)}", _SETTINGS
    )


@security_check(
    "customer-key",
    "Kubernetes data is encrypted with a key of your own.",
    "EKS always encrypts it, with a key that AWS owns. Your own key can be audited and revoked.",
    "Give the cluster an encryption_config with a KMS key.",
    "advisory",
)
def _customer_key(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    return require(cluster.customer_key, cluster.ref, "secrets are encrypted with a key that AWS owns", _SETTINGS)


@security_check(
    "supported-version",
    "EKS still supports the Kubernetes version.",
    "A version past extended support gets no patches, and no new cluster can have it.",
    "Upgrade, one minor version at a time.",
)
def _supported_version(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    if cluster.version and cluster.version < OLDEST_CREATABLE:
        yield Problem(cluster.ref, "EKS no longer supports Kubernetes {}.{}".format(*cluster.version))


@security_check(
    "standard-support",
    "The Kubernetes version is in standard support today.",
    "Extended support costs more, and ends in a forced upgrade.",
    "Upgrade, one minor version at a time.",
    "advisory",
)
def _standard_support(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    if cluster.version and (support := SUPPORT.get(cluster.version)) and support.standard_ends < date.today():
        yield Problem(cluster.ref, "standard support for Kubernetes {}.{} has ended".format(*cluster.version))


@security_check(
    "authentication-mode",
    "Access is granted by access entries alone.",
    "Whoever can edit the aws-auth ConfigMap can grant access without IAM, and one bad edit locks everyone out.",
    'Move the mappings to access entries, then set the authentication mode to "API".',
    "advisory",
)
def _authentication_mode(_: Scope, cluster: Cluster) -> Iterator[Problem]:
    mode = cluster.authentication_mode
    return require(
        None if mode is None else mode == "API", cluster.ref, "the aws-auth ConfigMap grants access", _SETTINGS
    )


CONTROL_PLANE_CHECKS = (
    _open_endpoint,
    _public_endpoint,
    _audit_logs,
    _control_plane_logs,
    _customer_key,
    _supported_version,
    _standard_support,
    _authentication_mode,
)
