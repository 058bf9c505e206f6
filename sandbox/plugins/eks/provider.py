"""Answers the engine's requests for the components of the eks package."""

import pulumi
from pulumi.provider import CallResult, ConstructResult, Provider
from pulumi.runtime import ResourceModule, register_resource_module
from pulumi.runtime.proto import provider_pb2 as pb

from sandbox.errors import SandboxError
from sandbox.plugins.base import Context, Launch
from sandbox.plugins.components import ComponentPlugin
from sandbox.plugins.eks.cluster import Cluster
from sandbox.plugins.eks.component import Component, Inputs, output, to_json
from sandbox.plugins.eks.kubeconfig import kubeconfig
from sandbox.plugins.eks.network import create_node_group_security
from sandbox.plugins.eks.nodes import core_of, create_managed, create_self_managed
from sandbox.plugins.sdk import load_aws_module


class _Components(Provider):
    def construct(
        self, name: str, resource_type: str, inputs: pulumi.Inputs, options: pulumi.ResourceOptions | None = None
    ) -> ConstructResult:
        component, state = _construct(resource_type.removeprefix("eks:index:"), name, inputs, options)
        component.register_outputs(state)
        return ConstructResult(component.urn, state)

    def call(self, token: str, args: pulumi.Inputs) -> CallResult:
        if token != "eks:index:Cluster/getKubeconfig":
            raise SandboxError(f"The sandbox has no stand-in for {token}.")
        credentials = {key: args.get(key) for key in ("roleArn", "profileName")}
        cluster = output(args["__self__"]).eksCluster
        return CallResult({"result": kubeconfig(cluster, credentials, with_profile=True).apply(to_json)})


def _construct(
    kind: str, name: str, inputs: Inputs, options: pulumi.ResourceOptions | None
) -> tuple[Component, Inputs]:
    if kind == "Cluster":
        cluster = Cluster(name, inputs, options)
        return cluster, cluster.state
    if kind == "ManagedNodeGroup":
        return create_managed(name, inputs, options)
    if kind == "NodeGroupV2":
        owner = Component(kind, name, inputs, options)
        settings = {key: value for key, value in inputs.items() if key != "cluster"}
        return owner, create_self_managed(owner, settings, core_of(inputs["cluster"]))
    if kind == "NodeGroupSecurityGroup":
        owner = Component(kind, name, inputs, options)
        group_id, cluster_name = output(inputs["clusterSecurityGroup"]).id, output(inputs["eksCluster"]).name
        group, rule = create_node_group_security(owner, inputs["vpcId"], group_id, cluster_name, inputs.get("tags"))
        return owner, {"securityGroup": group, "securityGroupRule": rule}
    raise SandboxError(f"The sandbox has no stand-in for eks.{kind}. Run the real plugin with SANDBOX_PLUGIN_EKS.")


class _References(ResourceModule):
    """Turns a reference to a resource whose SDK the host does not load back into a resource."""

    def version(self) -> None:
        return None

    def construct(self, name: str, typ: str, urn: str) -> pulumi.Resource:
        options = pulumi.ResourceOptions(urn=urn)
        if not typ.startswith("eks:"):
            return pulumi.CustomResource(typ, name, {}, options)
        outputs = {"core": None, "eksCluster": None} if typ == "eks:index:Cluster" else {}
        return pulumi.ComponentResource(typ, name, outputs, options)


register_resource_module("eks", "index", _References())
register_resource_module("kubernetes", "core/v1", _References())


class EksProvider(ComponentPlugin):
    def __init__(self, launch: Launch) -> None:
        super().__init__(launch, _Components(launch.version))
        for module in ("autoscaling", "ec2", "eks", "iam", "ssm"):
            load_aws_module(module)

    def Configure(self, request: pb.ConfigureRequest, context: Context) -> pb.ConfigureResponse:
        return pb.ConfigureResponse(acceptSecrets=True, acceptResources=True, acceptOutputs=True)
