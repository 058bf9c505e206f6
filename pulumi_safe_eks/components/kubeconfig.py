"""A kubeconfig that gets its token from the AWS CLI, and so holds no secret."""

from pulumi import Output

from ..args.common import Text
from .core import Core


def make_kubeconfig(core: Core, profile: Text | Output[str | None] | None) -> Output[str]:
    cluster, name = core.control_plane.cluster, core.plan.cluster_name
    command: list[Text] = ["eks", "get-token", "--cluster-name", name, "--region", core.scope.account.region]
    command += ["--output", "json"]
    if (role_arn := core.plan.args.get("kubeconfig", {}).get("role_arn")) is not None:
        command += ["--role-arn", role_arn]
    token = {
        "apiVersion": "client.authentication.k8s.io/v1beta1",
        "command": "aws",
        "args": command,
        "env": Output.from_input(profile).apply(lambda p: [{"name": "AWS_PROFILE", "value": p}] if p else []),
    }
    server = {"server": cluster.endpoint, "certificate-authority-data": core.control_plane.certificate_authority}
    return Output.json_dumps(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": name, "cluster": server}],
            "users": [{"name": name, "user": {"exec": token}}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "current-context": name,
        }
    )
