"""IAM roles, and their access to the cluster."""

import hashlib
from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws
import yaml

from sandbox.plugins.eks.component import Component, Inputs, output, present, to_json


class ServiceRole(Component):
    def __init__(self, parent: Component, suffix: str, service: str, policies: Sequence[str], **inputs: Any) -> None:
        name = f"{parent.label}-{suffix}"
        partition = aws.get_partition_output(opts=parent.invoke_options).partition
        # Attachments are named after the policy's ARN in the commercial partition, wherever they are.
        arns = {
            f"arn:aws:iam::aws:policy/{policy}": pulumi.Output.concat("arn:", partition, f":iam::aws:policy/{policy}")
            for policy in policies
        }
        inputs |= {"service": service, "managedPolicyArns": [{"id": key, "arn": arn} for key, arn in arns.items()]}
        super().__init__("ServiceRole", name, inputs, pulumi.ResourceOptions(parent=parent))
        actions = inputs.get("assumeRoleActions", ["sts:AssumeRole"])
        trust = {"Action": actions, "Effect": "Allow", "Principal": {"Service": [service]}}
        self.role = aws.iam.Role(
            f"{name}-role",
            description=inputs.get("description"),
            assume_role_policy=to_json({"Version": "2012-10-17", "Statement": [trust]}),
            tags=inputs.get("tags"),
            opts=self.child(),
        )
        attachments = [
            aws.iam.RolePolicyAttachment(
                f"{name}-{hashlib.sha1(key.encode()).hexdigest()[:8]}",
                policy_arn=arn,
                role=self.role.id,
                opts=self.child(),
            )
            for key, arn in arns.items()
        ]
        self.ready = output([self.role.arn, *(each.id for each in attachments)]).apply(lambda _: self.role)
        """The role, once its policies are attached."""
        self.register_outputs({"resolvedRole": self.ready, "directRole": self.role})


def create_access_entries(owner: Component, cluster: aws.eks.Cluster, entries: Inputs) -> list[pulumi.Resource]:
    created: list[pulumi.Resource] = []
    for key, settings in entries.items():
        entry = aws.eks.AccessEntry(
            f"{owner.label}-{key}",
            cluster_name=cluster.name,
            principal_arn=settings["principalArn"],
            type=settings.get("type"),
            user_name=settings.get("username"),
            kubernetes_groups=settings.get("kubernetesGroups"),
            tags=settings.get("tags"),
            opts=owner.child(depends_on=[cluster]),
        )
        for policy_key, policy in settings.get("accessPolicies", {}).items():
            aws.eks.AccessPolicyAssociation(
                f"{owner.label}-{key}-{policy_key}",
                cluster_name=cluster.name,
                principal_arn=settings["principalArn"],
                policy_arn=output(policy)["policyArn"],
                access_scope=output(policy)["accessScope"],
                opts=owner.child(parent=entry, depends_on=[entry]),
            )
        created.append(entry)
    return created


def create_aws_auth(
    owner: Component, inputs: Inputs, instance_roles: pulumi.Output[Any], provider: pulumi.ProviderResource
) -> pulumi.CustomResource:
    node = {"username": "system:node:{{EC2PrivateDNSName}}", "groups": ["system:bootstrappers", "system:nodes"]}
    nodes = instance_roles.apply(lambda roles: output([{"roleArn": role.arn, **node} for role in roles]))
    roles = output([inputs.get("roleMappings", []), nodes])
    data = {"mapRoles": roles.apply(lambda both: _mappings([*both[0], *both[1]], "roleArn"))}
    if "userMappings" in inputs:
        data["mapUsers"] = output(inputs["userMappings"]).apply(lambda users: _mappings(users, "userArn"))
    metadata = {"name": "aws-auth", "namespace": "kube-system", "annotations": {"pulumi.com/patchForce": "true"}}
    return pulumi.CustomResource(
        "kubernetes:core/v1:ConfigMap",
        f"{owner.label}-nodeAccess",
        {"apiVersion": "v1", "kind": "ConfigMap", "immutable": False, "metadata": metadata, "data": data},
        pulumi.ResourceOptions(parent=owner, provider=provider),
    )


def _mappings(mappings: Sequence[Inputs], arn_key: str) -> str:
    entries = [
        present({arn_key.lower(): each[arn_key], "username": each.get("username"), "groups": list(each["groups"])})
        for each in mappings
    ]
    return yaml.dump(entries, Dumper=_IndentedLists, sort_keys=False)


class _IndentedLists(yaml.SafeDumper):
    """Lays lists out as the real plugin's YAML library does."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)
