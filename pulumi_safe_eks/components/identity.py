"""SafeWorkloadIdentity: an IAM role for a Kubernetes service account."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pulumi
import pulumi_aws as aws
from pulumi import Output
from typing_extensions import Unpack

from ..args import WorkloadIdentityArgs
from ..inputs import values
from ..inputs.addons import choose_identity
from ..inputs.problems import Problems
from ..inputs.shape import conform
from ..knowledge.limits import CLUSTER_NAME_LENGTH
from .scope import options_beside
from .workload_roles import ServiceAccount

if TYPE_CHECKING:
    from .cluster import SafeCluster


class SafeWorkloadIdentity(pulumi.ComponentResource):
    """A role that one service account can assume, by the method that works where its pods run."""

    role: aws.iam.Role
    """The role."""
    role_arn: Output[str]
    """Its ARN."""
    method: str
    """`pod-identity` or `irsa`."""
    annotations: dict[str, Output[str]]
    """Put these on the service account. Empty with Pod Identity."""

    def __init__(
        self,
        resource_name: str,
        opts: pulumi.ResourceOptions | None = None,
        *,
        cluster: "SafeCluster",
        **args: Unpack[WorkloadIdentityArgs],
    ) -> None:
        core, problems = cluster._core, Problems(f"SafeWorkloadIdentity {resource_name!r}")
        args = conform(problems, args, WorkloadIdentityArgs)
        values.name(problems, "name", resource_name, CLUSTER_NAME_LENGTH)
        if "namespace" in args:
            values.kubernetes_name(problems, "namespace", args["namespace"])
        if "service_account" in args:
            values.kubernetes_name(problems, "service_account", args["service_account"], dots=True)
        policy_arns = values.policy_arns(problems, "policy_arns", args.get("policy_arns", ()))
        policy = args.get("policy")
        if isinstance(policy, Mapping):
            policy = Output.json_dumps(policy, sort_keys=True)
        elif policy is not None:
            policy = problems.check("policy", policy, _check_policy)
        namespace = args.get("namespace", "")
        identity = choose_identity(problems, "method", namespace, core.plan.args, core.plan.compute, args.get("method"))
        problems.raise_if_any()

        super().__init__("safe-eks:index:SafeWorkloadIdentity", resource_name, None, options_beside(cluster, opts))
        account = ServiceAccount(namespace, args["service_account"], identity)
        role = core.workload_roles.make_role(replace(core.scope, name=resource_name, parent=self), "pods", account)
        role.attach(policy_arns)
        if policy is not None:
            role.put_policy("access", policy)
        _, self.annotations = core.workload_roles.bind(role, account)
        assert role.resource is not None  # only a role of the user's own has none
        self.role, self.role_arn, self.method = role.resource, role.arn, identity
        self.register_outputs({"roleArn": role.arn})


def _check_policy(problems: Problems, path: str, text: Any) -> None:
    try:
        is_policy = "Statement" in json.loads(text)
    except (TypeError, ValueError):
        is_policy = False
    if not is_policy:
        problems.add(path, text, "it is not a policy document", "Give JSON with a Statement; ARNs go in policy_arns")
