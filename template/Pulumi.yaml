name: "${PROJECT}"
description: An EKS cluster that is checked before it is deployed
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: venv
template:
  displayName: Safe EKS
  description: An EKS cluster that is checked before it is deployed. Set SAFE_EKS_SOURCE to the library's URL first.
  quickstart: To check the cluster before it is deployed, run `pulumi up --policy-pack policy`.
  config:
    aws:region:
      description: The AWS region
      default: us-west-2
    adminCidrs:
      description: Public ranges that may call the Kubernetes API, with commas between. Empty keeps the API private
    fargate:
      description: Whether pods in the namespace "fargate" run on Fargate, true or false
      default: "false"
    instanceType:
      description: The nodes' EC2 instance type
      default: m7i.large
    ipFamily:
      description: The IP family of pods and services, ipv4 or ipv6. It cannot be changed later
      default: ipv4
    kubernetesVersion:
      description: The Kubernetes version
      default: "1.36"
