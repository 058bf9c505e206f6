"""IAM roles and policy documents. Every role that the library makes comes from here."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pulumi
import pulumi_aws as aws
from pulumi import Output

from ..args.common import Text
from ..knowledge.iam import Grant
from .scope import Scope

Statement = dict[str, Any]

# The provider adds 26 characters to a prefix, and IAM takes 64.
_NAME_PREFIX_LENGTH = 38


@dataclass
class Role:
    """A role of ours, or the ARN of the user's own, to which nothing is ever attached."""

    scope: Scope
    purpose: str
    arn: Output[str]
    resource: aws.iam.Role | None = None
    # A role can be assumed before it has its policies, so whatever uses it waits for these.
    permissions: list[pulumi.Resource] = field(default_factory=list)
    _attached: set[str] = field(default_factory=set)

    @property
    def name(self) -> Output[str]:
        return self.resource.name if self.resource else self.arn.apply(lambda arn: arn.rpartition("/")[2])

    def attach_managed(self, policies: Iterable[str]) -> None:
        self.attach({name.rpartition("/")[2]: self.scope.account.managed_policy(name) for name in policies})

    def attach(self, policy_arns: Mapping[str, Text]) -> None:
        for key, arn in policy_arns.items() if self.resource else ():
            if key in self._attached:
                continue  # two resources for one attachment would detach it when either goes
            self._attached.add(key)
            self.permissions.append(
                aws.iam.RolePolicyAttachment(
                    self.scope.child(f"{self.purpose}-{key}"), role=self.name, policy_arn=arn, opts=self.scope.opts()
                )
            )

    def allow(self, key: str, grants: pulumi.Input[Sequence[Grant]]) -> None:
        self.put_policy(key, grants_document(self.scope, grants))

    def put_policy(self, key: str, policy: Text) -> None:
        if self.resource:
            name = self.scope.child(f"{self.purpose}-{key}")
            self.permissions.append(
                aws.iam.RolePolicy(name, name=key, role=self.name, policy=policy, opts=self.scope.opts())
            )


def make_role(
    scope: Scope,
    purpose: str,
    trust: Statement | Output[Statement],
    *,
    own_arn: Text | None = None,
    at_root: bool = False,
    protect: bool | None = None,
) -> Role:
    if own_arn is not None:
        return Role(scope, purpose, Output.from_input(own_arn))
    resource = aws.iam.Role(
        scope.child(purpose),
        name_prefix=physical_prefix(scope, purpose),
        path="/" if at_root else scope.iam.get("path"),
        permissions_boundary=scope.iam.get("permissions_boundary"),
        assume_role_policy=document([trust]),
        tags=scope.tags(),
        opts=scope.opts(protect=protect, depends_on=scope.before_roles),
    )
    return Role(scope, purpose, resource.arn, resource)


def physical_prefix(scope: Scope, purpose: str) -> str:
    return (scope.iam.get("name_prefix", "") + scope.child(purpose))[: _NAME_PREFIX_LENGTH - 1] + "-"


def service_trust(service: str, conditions: Mapping[str, Any] | None = None, tag_session: bool = False) -> Statement:
    statement = {
        "Effect": "Allow",
        "Principal": {"Service": service},
        "Action": ["sts:AssumeRole", "sts:TagSession"] if tag_session else "sts:AssumeRole",
    }
    return {**statement, "Condition": conditions} if conditions else statement


def document(statements: Sequence[Statement | Output[Statement]]) -> Output[str]:
    return Output.json_dumps({"Version": "2012-10-17", "Statement": statements}, sort_keys=True)


def grants_document(scope: Scope, grants: pulumi.Input[Sequence[Grant]]) -> Output[str]:
    def render(known: dict[str, Any]) -> str:
        statements = [
            {
                "Effect": "Allow",
                "Action": sorted(grant.actions),
                "Resource": grant.resources,
                **({"Condition": grant.conditions} if grant.conditions else {}),
            }
            for grant in known["grants"]
        ]
        text = json.dumps({"Version": "2012-10-17", "Statement": statements}, sort_keys=True)
        return text.replace("arn:{partition}:", f"arn:{known['partition']}:")

    return Output.all(partition=scope.account.partition, grants=grants).apply(render)
