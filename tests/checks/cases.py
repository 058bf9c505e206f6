"""A table of changes to a healthy cluster, each with exactly the checks that must block it."""

from typing import get_args

from pulumi_safe_eks.checks import CHECKS, Level
from tests.checks.builder import MODES, Eks

API, AWS = "nodes-reach-api", "nodes-reach-aws"
KUBELETS, WEBHOOKS = "control-plane-reaches-kubelets", "control-plane-reaches-webhooks"
BETWEEN_POOLS = ("metrics-reach-kubelets", "pods-reach-dns", "pods-reach-pods")


def case(*errors, warns=(), unverified=(), ipv6=False, modes=MODES, kind="connectivity"):
    """Makes a test of a function that changes the cluster. `unverified=None` accepts any notes."""

    def make(change):
        def test():
            eks = Eks(ipv6)
            change(eks)
            for mode in modes:
                findings = [f for f in eks.findings(mode) if CHECKS[f.check].kind in (kind, "report")]
                story = "\n".join([mode, *map(str, findings)])
                by_level = {level: {f.check for f in findings if f.level == level} for level in get_args(Level)}
                assert by_level["error"] == set(errors), story
                assert kind == "security" or by_level["warning"] == set(warns), story
                assert unverified is None or by_level["unverified"] == set(unverified), story
                assert "the check failed" not in story

        return test

    return make
