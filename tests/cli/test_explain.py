import pytest

from pulumi_safe_eks.checks import CHECKS
from pulumi_safe_eks.cli.explain import find_checks
from tests.cli.world import run

PASTED = {
    "FailedDiscoveryCheck": "control-plane-reaches-webhooks",
    "v1beta1.metrics.k8s.io   kube-system/metrics-server   False (FailedDiscoveryCheck)   5m": (
        "control-plane-reaches-webhooks"
    ),
    'Error from server (InternalError): Internal error occurred: failed calling webhook "mservice.elbv2.k8s.aws": '
    'Post "https://aws-load-balancer-webhook-service.kube-system.svc:443/mutate": context deadline exceeded': (
        "control-plane-reaches-webhooks"
    ),
    "Could not launch instances. InvalidParameterValue - 'kubernetes.io/cluster/shop' is not a valid tag key": (
        "imds-tags"
    ),
    "instances failed to join the Kubernetes cluster": "nodes-reach-api",
    "Error from server: Get https://10.0.3.7:10250/containerLogs/a/b/c: dial tcp 10.0.3.7:10250: i/o timeout": (
        "control-plane-reaches-kubelets"
    ),
    "read udp 10.0.1.5:41234->172.20.0.10:53: i/o timeout": "pods-reach-dns",
    "network plugin is not ready: cni plugin not initialized": "cni-permissions",
    "ImagePullBackOff": "nodes-reach-aws",
    "ipv6-egres": "ipv6-egress",
}


@pytest.mark.parametrize(("text", "name"), PASTED.items(), ids=lambda text: text[:25])
def test_pasted_symptom(text, name):
    assert find_checks(text)[0].name == name


def test_every_name_and_symptom_finds_its_check():
    for check in CHECKS.values():
        assert find_checks(check.name) == [check]
        assert all(check in find_checks(symptom) for symptom in check.symptoms), check.name


def test_the_command():
    check = CHECKS["control-plane-reaches-webhooks"]
    shown = run("explain", "-", stdin="kubectl get apiservice --all: FailedDiscoveryCheck").stdout
    assert check.reason in shown
    assert check.fix in shown
    assert run("explain", "kubectl", "--all", "FailedDiscoveryCheck").stdout == shown
    assert [line.split()[0] for line in run("explain").stdout.splitlines()] == list(CHECKS)
    for unrelated in ("the printer in the cluster is out of paper", ""):
        result = run("explain", unrelated)
        assert (result.exit_code, result.stdout, len(result.stderr.splitlines())) == (2, "", 1)
