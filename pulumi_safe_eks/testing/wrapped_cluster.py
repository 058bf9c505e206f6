"""What the pulumi-eks plugin registers when it is asked for a control plane only, as SafeCluster asks."""

from collections.abc import Mapping

from .cloud import Properties

EKS_CLUSTER = "eks:index:Cluster"
AWS_CLUSTER = "aws:eks/cluster:Cluster"

# Each input of the aws.eks.Cluster, with the inputs of eks.Cluster that it is made from.
SOURCES = {
    "computeConfig": ("autoMode",),
    "encryptionConfig": ("encryptionConfigKeyArn",),
    "roleArn": ("serviceRole",),
    "vpcConfig": ("clusterSecurityGroup", "privateSubnetIds", "publicSubnetIds", "subnetIds"),
}
_COPIED = ("name", "version", "enabledClusterLogTypes", "bootstrapSelfManagedAddons", "deletionProtection")


def control_plane_inputs(name: str, args: Properties, states: Mapping[str, Properties]) -> Properties:
    """`states` holds the outputs of the resources so far, by URN."""
    if not (args.get("skipDefaultNodeGroup") and args.get("skipDefaultSecurityGroups") and "serviceRole" in args):
        raise NotImplementedError(
            f"eks.Cluster {name!r} makes its own roles, groups or nodes inside the pulumi-eks plugin, which mocks"
            " cannot see. Check this program with pulumi preview --policy-pack instead."
        )
    auto_mode, key_arn = args.get("autoMode"), args.get("encryptionConfigKeyArn")
    network = {"ipFamily": args.get("ipFamily"), "serviceIpv4Cidr": args.get("kubernetesServiceIpAddressRange")}
    inputs: Properties = {key: args.get(key) for key in _COPIED} | {
        "roleArn": states[role["urn"]]["arn"] if isinstance(role := args["serviceRole"], dict) else None,
        "accessConfig": {
            "authenticationMode": args.get("authenticationMode"),
            "bootstrapClusterCreatorAdminPermissions": True,
        },
        "vpcConfig": {
            "securityGroupIds": [args["clusterSecurityGroup"]["id"]] if "clusterSecurityGroup" in args else [],
            "subnetIds": args.get("subnetIds") or args.get("publicSubnetIds", []) + args.get("privateSubnetIds", []),
            **{
                key: args[key]
                for key in args.keys() & {"endpointPrivateAccess", "endpointPublicAccess", "publicAccessCidrs"}
            },
        },
        "kubernetesNetworkConfig": {key: value for key, value in network.items() if value},
        "encryptionConfig": key_arn and {"provider": {"keyArn": key_arn}, "resources": ["secrets"]},
        "tags": {"Name": f"{name}-eksCluster", **args.get("tags", {})},
    }
    if auto_mode and auto_mode["enabled"]:
        inputs["computeConfig"] = {"enabled": True, **auto_mode.get("computeConfig", {})}
        inputs["storageConfig"] = {"blockStorage": {"enabled": True}}
        inputs["kubernetesNetworkConfig"]["elasticLoadBalancing"] = {"enabled": True}
    return {key: value for key, value in inputs.items() if value is not None}
