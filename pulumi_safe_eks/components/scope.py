"""What every child of a component shares: its parent, the start of its name, its tags and its account."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pulumi
import pulumi_aws as aws
from pulumi import Output

from ..args import IamArgs
from ..args.common import Tags, Text


class Account:
    """Facts about where the component's AWS provider points. Each is looked up once, and only if it is used."""

    def __init__(self, parent: pulumi.Resource) -> None:
        self.opts = pulumi.InvokeOptions(parent=parent)

    @cached_property
    def partition(self) -> Output[str]:
        return aws.get_partition_output(opts=self.opts).partition

    @cached_property
    def region(self) -> Output[str]:
        return aws.get_region_output(opts=self.opts).region

    @cached_property
    def caller(self) -> Output[aws.GetCallerIdentityResult]:
        return aws.get_caller_identity_output(opts=self.opts)

    @property
    def id(self) -> Output[str]:
        return self.caller.account_id

    def arn(self, service: str, resource: Text) -> Output[str]:
        """The ARN of something in this account and region."""
        return Output.format("arn:{}:{}:{}:{}:{}", self.partition, service, self.region, self.id, resource)

    def managed_policy(self, name: str) -> Output[str]:
        return Output.format("arn:{}:iam::aws:policy/{}", self.partition, name)


@dataclass(frozen=True)
class Scope:
    name: str
    parent: pulumi.Resource
    account: Account
    user_tags: Tags
    iam: IamArgs = field(default_factory=IamArgs)
    before_roles: Output[list[pulumi.Resource]] | None = None

    def child(self, purpose: str) -> str:
        return f"{self.name}-{purpose}"

    def opts(self, **options: Any) -> pulumi.ResourceOptions:
        return pulumi.ResourceOptions(parent=self.parent, **options)

    def tags(self, named: str | None = None, required: Mapping[str, Text] | None = None) -> dict[str, Text] | None:
        """The user's tags, between a `Name` that they may override and tags that they may not."""
        name = {"Name": self.child(named)} if named else {}
        return {**name, **self.user_tags, **(required or {})} or None  # EKS refuses an empty map


def options_beside(owner: pulumi.Resource, opts: pulumi.ResourceOptions | None) -> pulumi.ResourceOptions:
    """Options for a component that extends `owner`, so that it lands in the same account and region."""
    opts = opts or pulumi.ResourceOptions()
    provider = owner.get_provider("aws::")
    if provider is None or opts.provider or opts.providers:
        return opts
    return pulumi.ResourceOptions.merge(opts, pulumi.ResourceOptions(providers=[provider]))
