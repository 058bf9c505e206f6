"""Roles that pods assume, by Pod Identity or by IRSA."""

from dataclasses import dataclass

import pulumi
import pulumi_aws as aws
from pulumi import Output

from ..args.common import Text
from ..inputs.addons import Identity
from ..inputs.cluster import ClusterPlan
from ..knowledge import iam
from .adoption import Adoption
from .control_plane import ControlPlane
from .roles import Role, Statement, make_role, service_trust
from .scope import Scope


@dataclass(frozen=True)
class ServiceAccount:
    namespace: str
    name: str
    identity: Identity


class WorkloadRoles:
    def __init__(self, scope: Scope, plan: ClusterPlan, control_plane: ControlPlane, adoption: Adoption | None) -> None:
        self._plan, self._control_plane = plan, control_plane
        self.oidc_provider: aws.iam.OpenIdConnectProvider | None = None
        self.oidc_provider_arn: Text | None = adoption.existing.oidc_provider_arn() if adoption else None
        if self.oidc_provider_arn is None and plan.args.get("iam", {}).get("oidc_provider", True):
            # Not pulumi-eks's, which dials the issuer for a thumbprint that IAM does not need.
            self.oidc_provider = aws.iam.OpenIdConnectProvider(
                scope.child("oidc"),
                url=control_plane.issuer,
                client_id_lists=[iam.IRSA_AUDIENCE],
                tags=scope.tags(),
                opts=scope.opts(retain_on_delete=True if adoption else None),
            )
            self.oidc_provider_arn = self.oidc_provider.arn

    def make_role(self, scope: Scope, purpose: str, account: ServiceAccount, own_arn: Text | None = None) -> Role:
        trust = self._irsa_trust(account) if account.identity == "irsa" else self._pod_identity_trust(account)
        return make_role(scope, purpose, trust, own_arn=own_arn)

    def bind(self, role: Role, account: ServiceAccount) -> tuple[list[pulumi.Resource], dict[str, Output[str]]]:
        """What a pod must wait for, and the annotations that its service account needs."""
        if account.identity == "irsa":
            return role.permissions, {iam.IRSA_ANNOTATION: role.arn}
        association = aws.eks.PodIdentityAssociation(
            role.scope.child(role.purpose),
            cluster_name=self._control_plane.name,
            namespace=account.namespace,
            service_account=account.name,
            role_arn=role.arn,
            tags=role.scope.tags(),
            opts=role.scope.opts(depends_on=role.permissions),
        )
        return [association], {}

    def _pod_identity_trust(self, account: ServiceAccount) -> Statement:
        session = {
            "aws:RequestTag/eks-cluster-name": self._plan.cluster_name,
            "aws:RequestTag/kubernetes-namespace": account.namespace,
            "aws:RequestTag/kubernetes-service-account": account.name,
        }
        return service_trust(iam.POD_IDENTITY_PRINCIPAL, {"StringEquals": session}, tag_session=True)

    def _irsa_trust(self, account: ServiceAccount) -> Output[Statement]:
        def trust(provider_arn: str | None) -> Statement:
            issuer = str(provider_arn).partition(":oidc-provider/")[2]
            claims = {
                f"{issuer}:aud": iam.IRSA_AUDIENCE,
                f"{issuer}:sub": f"system:serviceaccount:{account.namespace}:{account.name}",
            }
            return {
                "Effect": "Allow",
                "Principal": {"Federated": provider_arn},
                "Action": "sts:AssumeRoleWithWebIdentity",
                "Condition": {"StringEquals": claims},
            }

        return Output.from_input(self.oidc_provider_arn).apply(trust)
