"""Pulumi resource plugins for the sandbox. One long-lived host serves them all, so that a run starts none afresh."""

PLUGINS = ("aws", "eks", "kubernetes")

# pulumi-eks 4 is built on this version of pulumi-aws, so its children get a default provider of their own.
EKS_AWS_VERSION = "7.25.0"
# The real plugin asks for this one too.
EKS_KUBERNETES_VERSION = "4.19.0"
