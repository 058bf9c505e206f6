"""The kubeconfig of an EKS cluster."""

from typing import Any

import pulumi

from sandbox.plugins.eks.component import output

_EXEC_VERSION = "client.authentication.k8s.io/v1beta1"


def kubeconfig(cluster: Any, credentials: Any, *, with_profile: bool) -> pulumi.Output[dict[str, Any]]:
    """`cluster` is an aws.eks.Cluster or an Output of one. `credentials` may have roleArn and profileName."""

    def build(values: list[Any]) -> dict[str, Any]:
        name, arn, endpoint, authority, given = values
        arguments = ["--region", arn.split(":")[3], "eks", "get-token", "--cluster-name", name, "--output", "json"]
        if given.get("roleArn"):
            arguments += ["--role", given["roleArn"]]
        if with_profile and given.get("profileName"):
            arguments += ["--profile", given["profileName"]]
        variable = {"name": "KUBERNETES_EXEC_INFO", "value": f'{{"apiVersion": "{_EXEC_VERSION}"}}'}
        command = {"apiVersion": _EXEC_VERSION, "command": "aws", "args": arguments, "env": [variable]}
        server = {"server": endpoint, "certificate-authority-data": authority}
        return {
            "apiVersion": "v1",
            "clusters": [{"cluster": server, "name": "kubernetes"}],
            "contexts": [{"context": {"cluster": "kubernetes", "user": "aws"}, "name": "aws"}],
            "current-context": "aws",
            "kind": "Config",
            "users": [{"name": "aws", "user": {"exec": command}}],
        }

    parts = [cluster.name, cluster.arn, cluster.endpoint, cluster.certificate_authority.data, credentials or {}]
    return output(parts).apply(build)
