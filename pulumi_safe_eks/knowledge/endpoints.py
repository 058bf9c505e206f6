"""The VPC endpoints that a cluster needs where there is no internet."""

GATEWAY_SERVICES = ("s3", "dynamodb")
IMAGE_SERVICES = ("ecr.api", "ecr.dkr", "s3")  # all compute pulls images
NODE_SERVICES = (*IMAGE_SERVICES, "ec2")  # the EKS image and the CNI call EC2
IRSA_SERVICE = "sts"
POD_IDENTITY_SERVICE = "eks-auth"
