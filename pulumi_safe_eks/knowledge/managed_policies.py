"""What AWS's managed policies allow, as far as the checks ask. A test holds this against moto's copy of them."""

from .iam import CNI_GRANTS

WORKER_POLICY = "AmazonEKSWorkerNodePolicy"

PULL_IMAGES = "ecr:BatchGetImage"
DESCRIBE_INSTANCES = "ec2:DescribeInstances"
POD_IDENTITY_ACTION = "eks-auth:AssumeRoleForPodIdentity"

# One action that each add-on cannot work without.
TELLING_ACTIONS = {
    "amazon-cloudwatch-observability": "cloudwatch:PutMetricData",
    "aws-ebs-csi-driver": "ec2:AttachVolume",
    "aws-efs-csi-driver": "elasticfilesystem:DescribeFileSystems",
    "external-dns": "route53:ChangeResourceRecordSets",
}
CNI_ACTIONS = {family: tuple(a for grant in grants for a in grant.actions) for family, grants in CNI_GRANTS.items()}
ASKED_ACTIONS = frozenset(
    {PULL_IMAGES, POD_IDENTITY_ACTION, *TELLING_ACTIONS.values(), *CNI_ACTIONS["ipv4"], *CNI_ACTIONS["ipv6"]}
)

_GROUPS_AND_SUBNETS = ("ec2:DescribeSecurityGroups", "ec2:DescribeSubnets")

# A policy that is not listed may allow anything. ec2:CreateTags stands for tagging network interfaces.
MANAGED_POLICY_ACTIONS: dict[str, tuple[str, ...]] = {
    "AdministratorAccess": ("*",),
    "AmazonEBSCSIDriverPolicy": (
        "ec2:AttachVolume",
        DESCRIBE_INSTANCES,
        "ec2:DescribeInstanceTypes",
        "ec2:DescribeTags",
    ),
    "AmazonEC2ContainerRegistryFullAccess": (PULL_IMAGES,),
    "AmazonEC2ContainerRegistryPowerUser": (PULL_IMAGES,),
    "AmazonEC2ContainerRegistryPullOnly": (PULL_IMAGES,),
    "AmazonEC2ContainerRegistryReadOnly": (PULL_IMAGES,),
    "AmazonEC2FullAccess": ("ec2:*", "cloudwatch:*"),
    "AmazonEC2ReadOnlyAccess": ("ec2:Describe*",),
    "AmazonEC2RoleforSSM": ("cloudwatch:PutMetricData",),
    "AmazonEFSCSIDriverPolicy": ("elasticfilesystem:DescribeFileSystems",),
    "AmazonEKSFargatePodExecutionRolePolicy": (PULL_IMAGES,),
    "AmazonEKSWorkerNodeMinimalPolicy": (POD_IDENTITY_ACTION,),
    WORKER_POLICY: (
        DESCRIBE_INSTANCES,
        "ec2:DescribeInstanceTypes",
        *_GROUPS_AND_SUBNETS,
        POD_IDENTITY_ACTION,
    ),
    "AmazonEKS_CNI_Policy": CNI_ACTIONS["ipv4"],
    "AmazonElasticContainerRegistryPublicReadOnly": (),
    "AmazonPrometheusRemoteWriteAccess": (),
    "AmazonRoute53FullAccess": ("route53:*",),
    "AmazonS3FullAccess": ("s3:*",),
    "AmazonS3ReadOnlyAccess": (),
    "AmazonSSMManagedEC2InstanceDefaultPolicy": (),
    "AmazonSSMManagedInstanceCore": (),
    "AmazonSSMPatchAssociation": (),
    "AWSXRayDaemonWriteAccess": (),
    "AWSXrayWriteOnlyAccess": (),
    "CloudWatchAgentServerPolicy": ("cloudwatch:PutMetricData", "ec2:DescribeTags"),
    "IAMFullAccess": ("iam:*",),
    "AmazonDynamoDBFullAccess": _GROUPS_AND_SUBNETS,
    "AmazonEKSClusterPolicy": (
        "ec2:AttachVolume",
        "ec2:CreateTags",
        "ec2:DeleteNetworkInterface",
        "ec2:DescribeInstances",
        "ec2:DescribeNetworkInterfaces",
        *_GROUPS_AND_SUBNETS,
    ),
    "AmazonEKSVPCResourceController": (
        "ec2:AssignPrivateIpAddresses",
        "ec2:AttachNetworkInterface",
        "ec2:CreateNetworkInterface",
        "ec2:DeleteNetworkInterface",
        "ec2:DetachNetworkInterface",
        "ec2:ModifyNetworkInterfaceAttribute",
        "ec2:UnassignPrivateIpAddresses",
    ),
    "AmazonElasticFileSystemClientReadWriteAccess": (),
    "AmazonElasticFileSystemFullAccess": (
        "ec2:CreateNetworkInterface",
        "ec2:DeleteNetworkInterface",
        "ec2:DescribeNetworkInterfaces",
        *_GROUPS_AND_SUBNETS,
        "ec2:ModifyNetworkInterfaceAttribute",
        "elasticfilesystem:DescribeFileSystems",
    ),
    "AmazonSNSFullAccess": (),
    "AmazonSQSFullAccess": (),
    "AmazonSSMReadOnlyAccess": (),
    "AutoScalingFullAccess": ("ec2:DescribeInstances", *_GROUPS_AND_SUBNETS),
    "CloudWatchFullAccess": ("cloudwatch:PutMetricData",),
    "CloudWatchLogsFullAccess": (),
    "ElasticLoadBalancingFullAccess": ("ec2:DescribeInstances", "ec2:DescribeNetworkInterfaces", *_GROUPS_AND_SUBNETS),
    "SecretsManagerReadWrite": _GROUPS_AND_SUBNETS,
}


def is_broad(policy_name: str) -> bool:
    """Whether an AWS-managed policy hands over a whole service, or more."""
    return policy_name.endswith("FullAccess") or policy_name in ("AdministratorAccess", "PowerUserAccess")
