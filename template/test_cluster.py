"""Runs the program under mocks, so it needs neither the Pulumi engine nor AWS."""

from pathlib import Path

import pytest

from pulumi_safe_eks.testing import run_program

CONFIG = {"kubernetesVersion": "1.36", "ipFamily": "ipv4", "instanceType": "m7i.large"}


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pulumi_(aws|eks)")  # they warn as they load
def test_the_cluster_is_private_and_passes_the_checks():
    stack = run_program(Path(__file__).parent, config=CONFIG)

    assert stack.one("aws:eks/cluster:Cluster").inputs["vpcConfig"]["endpointPublicAccess"] is False
    assert [str(finding) for finding in stack.check() if finding.level == "error"] == []
