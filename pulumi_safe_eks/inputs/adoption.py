"""Rules for `adopt=` that need no look at AWS."""

import inspect

import pulumi_eks as eks

from ..args import SafeClusterArgs
from .problems import Problems, at, suggest

# Only the aws-auth ConfigMap holds these, and the last stage turns it off.
_CONFIG_MAP_ARGS = ("role_mappings", "user_mappings", "instance_roles")


def check_adoption(problems: Problems, args: SafeClusterArgs) -> None:
    if not (adopt := args.get("adopt")):
        return
    known = set(inspect.signature(eks.ClusterArgs.__init__).parameters) - {"__self__"}
    for key in adopt["args"].keys() - known:
        problems.add(at("adopt.args", key), None, "eks.Cluster has no such argument", suggest(key, known))
    if "cluster_name" not in args:
        problems.add("cluster_name", None, "adoption needs it", "Give the cluster's name as EKS lists it")
    if not args.get("admins"):
        cause = "adoption needs it, because whoever deploys may have an access entry already"
        problems.add("admins", None, cause, "List the roles that administer the cluster, yours among them")
    if args.get("lifecycle", {}).get("allow_replacement"):
        problems.add("lifecycle.allow_replacement", True, "an adopted cluster is never replaced", "Remove it")
    if "cluster_role_arn" in args.get("iam", {}):
        problems.add("iam.cluster_role_arn", None, "an adopted cluster keeps its role", "Remove it")
    for key in ("key_arn", "create_key"):
        if key in args.get("encryption", {}):
            problems.add(f"encryption.{key}", None, "an adopted cluster keeps its key, or its lack of one", "Remove it")
    if args.get("auto_mode", False) is not False:
        fix = "Set auto_mode in adopt.args instead"
        problems.add("auto_mode", None, "it needs changes to the role that eks.Cluster made", fix)
    if adopt["stage"] == "remove-old-nodes":
        for key in _CONFIG_MAP_ARGS:
            if adopt["args"].get(key):
                fix = "Give these principals access entries with admins or access, deploy that, then remove this"
                problems.add(at("adopt.args", key), None, "this stage turns the aws-auth ConfigMap off", fix)
        if not args.get("node_groups") and not args.get("fargate_profiles"):
            fix = "Add node_groups, deploy them at the add-admins stage, and drain the old nodes"
            problems.add("adopt.stage", adopt["stage"], "pods would have nowhere to run", fix)
