"""Every check, by name, in the order in which they are reported."""

from . import access, conflicts, credentials, inbound, nodes, outbound, startup, subnets
from .check import Check
from .findings import CONNECTIVITY_WARNINGS, NOT_VERIFIED
from .security import SECURITY_CHECKS

_CONNECTIVITY_CHECKS = (
    outbound.NODES_REACH_API,
    outbound.NODES_REACH_AWS,
    inbound.CONTROL_PLANE_REACHES_KUBELETS,
    inbound.CONTROL_PLANE_REACHES_WEBHOOKS,
    inbound.METRICS_REACH_KUBELETS,
    inbound.PODS_REACH_DNS,
    inbound.PODS_REACH_PODS,
    outbound.IPV6_EGRESS,
    credentials.CNI_PERMISSIONS,
    nodes.IMDS_TAGS,
    nodes.ONE_CLUSTER_TAG,
    subnets.CLUSTER_SUBNETS,
    subnets.FARGATE_SUBNETS,
    subnets.FARGATE_PORT_CLASH,
    startup.ADDON_ORDER,
    credentials.POD_CREDENTIALS,
    access.NODE_ACCESS,
    nodes.NODE_IMAGE,
    conflicts.RULE_CONFLICTS,
)
# A CrossGuard policy has one level, so these two carry what the others find short of a proven fault.
_REPORTS = (
    Check(
        CONNECTIVITY_WARNINGS,
        "Nothing is likely to break, short of what is proven to.",
        "Carries the connectivity checks' warnings, such as pools that reach each other on only some ports.",
        (),
        "Each warning gives its own.",
        kind="report",
        enforcement="advisory",
    ),
    Check(
        NOT_VERIFIED,
        "Every check could see all that it depends on.",
        "Notes what lies outside the stack or is not known yet. Make it mandatory for a strict gate.",
        (),
        "Run safe-eks doctor on the live cluster, or waive what you have checked yourself.",
        kind="report",
        enforcement="advisory",
    ),
)

CHECKS: dict[str, Check] = {check.name: check for check in (*_CONNECTIVITY_CHECKS, *SECURITY_CHECKS, *_REPORTS)}
