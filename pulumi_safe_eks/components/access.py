"""Access entries for people and pipelines."""

import pulumi
import pulumi_aws as aws
from pulumi import Output

from ..args import AccessArgs
from ..args.common import Text
from ..inputs.access import DEPLOYER
from ..inputs.cluster import ClusterPlan
from ..inputs.problems import Problems, at
from ..knowledge.iam import ACCESS_POLICIES
from .adoption import Adoption
from .scope import Scope


class Access:
    def __init__(self, scope: Scope, plan: ClusterPlan, cluster_name: Output[str], adoption: Adoption | None) -> None:
        self._scope, self._cluster_name, self._adoption = scope, cluster_name, adoption
        self.admin_resources: list[pulumi.Resource] = []
        if adoption and not adoption.grants_access:
            return
        deployer = None if "admins" in plan.args else self._admit_deployer()
        for key, entry in sorted(plan.access.items()):
            if deployer is not None:
                self._refuse_deployer(key, entry["principal_arn"], deployer)
            aliased = deployer is None and DEPLOYER not in plan.access and entry.get("policy") == "cluster-admin"
            self._admit(key, entry, may_be_deployer=aliased)

    def _admit_deployer(self) -> Text:
        account = self._scope.account
        # A session's ARN has no path, and an access entry needs the one that SSO roles have.
        principal = aws.iam.get_session_context_output(arn=account.caller.arn, opts=account.opts).issuer_arn
        return self._admit(DEPLOYER, {"principal_arn": principal, "policy": "cluster-admin"}, sticky=True)

    def _admit(self, key: str, entry: AccessArgs, sticky: bool = False, may_be_deployer: bool = False) -> Text:
        """With `sticky`, the first principal stays, whoever deploys later."""
        scope, principal = self._scope, entry["principal_arn"]
        aliases = self._deployer_alias(key, principal) if may_be_deployer else None
        resources: list[pulumi.Resource] = []
        if not (self._adoption and isinstance(principal, str) and self._adoption.existing.access_entry(principal)):
            resource = aws.eks.AccessEntry(
                scope.child(f"access-{key}"),
                cluster_name=self._cluster_name,
                principal_arn=principal,
                kubernetes_groups=sorted(set(entry.get("kubernetes_groups", ()))),
                tags=scope.tags(),
                opts=scope.opts(ignore_changes=["principalArn"] if sticky else None, aliases=aliases),
            )
            principal = resource.principal_arn
            resources.append(resource)
        if "policy" in entry:
            namespaces = sorted(set(entry.get("namespaces", ())))
            policy = Output.format(
                "arn:{}:eks::aws:cluster-access-policy/{}", scope.account.partition, ACCESS_POLICIES[entry["policy"]]
            )
            resources.append(
                aws.eks.AccessPolicyAssociation(
                    scope.child(f"access-{key}"),
                    cluster_name=self._cluster_name,
                    principal_arn=principal,
                    policy_arn=policy,
                    access_scope={"type": "namespace", "namespaces": namespaces} if namespaces else {"type": "cluster"},
                    opts=scope.opts(
                        # Old and new are the same association to EKS, so deleting the old last would remove both.
                        delete_before_replace=True,
                        ignore_changes=["principalArn"] if sticky else None,
                        aliases=aliases,
                        # Where an entry was there before us, so was its access.
                        retain_on_delete=None if resources else True,
                    ),
                )
            )
        if entry.get("policy") == "cluster-admin":
            self.admin_resources += resources
        return principal

    def _deployer_alias(self, key: str, principal: Text) -> list[Output[pulumi.Alias]] | None:
        """Lets the deployer go from the default admin to a listed one. EKS would refuse a second entry."""
        if not isinstance(principal, str):
            return None

        def alias(caller: str) -> pulumi.Alias:
            return pulumi.Alias(name=self._scope.child(f"access-{DEPLOYER if _is_same(caller, principal) else key}"))

        return [self._scope.account.caller.arn.apply(alias)]

    def _refuse_deployer(self, key: str, principal: Text, deployer: Text) -> None:
        """Fails the run if the principal is the default admin, who has an entry already."""

        def compare(arns: list[str]) -> None:
            problems = Problems(f"SafeCluster {self._scope.name!r}")
            if arns[0] == arns[1]:
                problems.add(at("access", key), arns[0], "it deployed the cluster and so is its admin", "Set admins")
            problems.stop_if_any()

        Output.all(principal, deployer).apply(compare)


def _is_same(caller_arn: str | None, principal_arn: str) -> bool:
    """Whether a caller, as STS names it, is this role or user."""
    account, _, name = (caller_arn or "").partition("::")[2].partition(":assumed-role/")
    is_its_session = f"::{account}:role/" in principal_arn and principal_arn.endswith(f"/{name.partition('/')[0]}")
    return is_its_session or caller_arn == principal_arn
