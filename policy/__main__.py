"""Runs in the Python environment where pulumi-safe-eks is installed with its `policy` extra."""

from pulumi_policy import PolicyPack

from pulumi_safe_eks.policy import policies

PolicyPack("safe-eks", policies())
