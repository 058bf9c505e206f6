"""The checks of pulumi-safe-eks. Add policies of your own to the list."""

from pulumi_policy import PolicyPack

from pulumi_safe_eks.policy import policies

PolicyPack("safe-eks", [*policies()])
