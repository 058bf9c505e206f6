"""Takes over a deployed pulumi_eks.Cluster: what to keep of it, what exists already, and the stops for mistakes."""

import asyncio
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import pulumi
import pulumi_aws as aws
import pulumi_eks as eks
from pulumi import Output

from ..args import AdoptArgs
from ..inputs.cluster import ClusterPlan
from ..inputs.problems import Problems, suggest
from ..knowledge.addons import CNI
from ..knowledge.versions import parse_version
from .outputs import UNKNOWN, peek
from .replacement_guard import check_in_place
from .scope import Account

Found = TypeVar("Found")

# On all that an adopting SafeCluster makes. It tells "ours from an earlier run" from "was there before us".
OWNER_TAG = "safe-eks:owner"

_NOT_FOUND = re.compile(r"couldn't find resource|not ?found|NoSuchEntity|no matching|empty result", re.IGNORECASE)
_FIX = "Restore adopt.name, adopt.args and adopt.opts to what the old eks.Cluster had"


class Adoption:
    # Each of these replaces the cluster when it changes, so the engine is told to ignore them whatever else happens.
    FROZEN_PROPERTIES = ("name", "roleArn", "encryptionConfig", "kubernetesNetworkConfig")

    def __init__(self, subject: str, account: Account, plan: ClusterPlan, adopt: AdoptArgs) -> None:
        self._subject, self._plan, self._invoke = subject, plan, account.opts
        self.name, self.opts, self._stage = adopt["name"], adopt.get("opts"), adopt["stage"]
        self._given = adopt["args"]
        problems = Problems(subject)
        names = aws.eks.get_clusters(opts=self._invoke).names or ()
        if plan.cluster_name not in names:
            fix = suggest(plan.cluster_name, names) if names else "Check the provider's account and region"
            problems.add("cluster_name", plan.cluster_name, "EKS has no such cluster to adopt", fix)
            problems.raise_if_any()
        self._live = aws.eks.get_cluster(name=plan.cluster_name, opts=self._invoke)
        self._mode = self._live.access_configs[0].authentication_mode if self._live.access_configs else "CONFIG_MAP"
        self._addons = {name: self._existing_addon(name) for name in plan.addons}
        self._check_settings(problems)
        problems.raise_if_any()

    @property
    def grants_access(self) -> bool:
        """Not while access entries are being turned on: EKS then makes the creator's, and ours could collide."""
        return self._stage != "enable-access-entries"

    @property
    def has_old_node_group(self) -> bool:
        return not self.old_args.get("skip_default_security_groups", "auto_mode" in self._given)

    @property
    def old_args(self) -> dict[str, Any]:
        args = dict(self._given)
        last = self._stage == "remove-old-nodes"
        # A mode never goes back.
        only_entries = last or self._mode == "API"
        args["authentication_mode"] = eks.AuthenticationMode("API" if only_entries else "API_AND_CONFIG_MAP")
        # These are the SafeCluster's now. Left on, the first makes pulumi-eks poll the endpoint.
        for key in ("endpoint_public_access", "public_access_cidrs"):
            args.pop(key, None)
        if last:
            if not args.get("skip_default_node_group"):
                # pulumi-eks drops its CoreDNS add-on along with its default nodes.
                coredns = args.get("coredns_addon_options") or {}
                args["coredns_addon_options"] = {
                    "enabled": True,
                    **(coredns if isinstance(coredns, dict) else vars(coredns)),
                }
            args.pop("instance_role", None)
            args |= {
                "skip_default_node_group": True,
                "skip_default_security_groups": True,
                "create_instance_role": False,
            }
        return args

    def has_addon(self, name: str) -> bool:
        return self._addons.get(name) is not None

    @property
    def cni_uses_node_role(self) -> bool:
        cni = self._addons.get(CNI)
        return cni is not None and not cni.service_account_role_arn and not cni.pod_identity_associations

    def has_log_group(self, name: str) -> bool:
        return (
            self._foreign(f"log group {name}", lambda: aws.cloudwatch.get_log_group(name, opts=self._invoke))
            is not None
        )

    def oidc_provider_arn(self) -> str | None:
        url = self._live.identities[0].oidcs[0].issuer
        found = self._foreign("OIDC provider", lambda: aws.iam.get_open_id_connect_provider(url=url, opts=self._invoke))
        return found.arn if found else None

    def has_access_entry(self, principal_arn: str) -> bool:
        def look_up() -> aws.eks.GetAccessEntryResult:
            return aws.eks.get_access_entry(self._live.name, principal_arn=principal_arn, opts=self._invoke)

        return self._foreign(f"access entry of {principal_arn}", look_up) is not None

    def _existing_addon(self, name: str) -> aws.eks.GetAddonResult | None:
        return self._foreign(f"{name} add-on", lambda: aws.eks.get_addon(name, self._live.name, opts=self._invoke))

    def _foreign(self, what: str, look_up: Callable[[], Found]) -> Found | None:
        """The resource, if it exists and is not ours. The provider can report absence only as an error."""
        try:
            found = look_up()
        except Exception as error:
            if _NOT_FOUND.search(str(error)):
                return None
            raise
        if any(OWNER_TAG in (vars(found).get(tags) or {}) for tags in ("tags", "tags_all")):
            return None
        pulumi.log.info(f"{self._subject}: the {what} exists already, and is left as it is.")
        return found

    def _check_settings(self, problems: Problems) -> None:
        args, live = self._plan.args, self._live
        if self._mode == "CONFIG_MAP" and self.grants_access:
            cause = "the cluster has no access entries yet"
            problems.add("adopt.stage", self._stage, cause, 'Deploy "enable-access-entries" first')
        if self._stage == "remove-old-nodes" and self._mode == "API_AND_CONFIG_MAP" and not self._has_our_admin():
            cause = "no admin that this program names has an access entry yet"
            problems.add("adopt.stage", self._stage, cause, 'Deploy "add-admins" first, and try kubectl as that admin')
        if (family := live.kubernetes_network_configs[0].ip_family) != self._plan.ip_family:
            problems.add("ip_family", self._plan.ip_family, f"the cluster is {family}, for good", f"Give {family!r}")
        if (parse_version(args["version"]) or ()) < (parse_version(live.version) or ()):
            problems.add("version", args["version"], f"the cluster runs {live.version}", "Give that version")
        if live.vpc_config.endpoint_public_access and "public_access_cidrs" not in args:
            cause = "the API is public now, and leaving this out would close it to whoever deploys"
            problems.add("public_access_cidrs", None, cause, "List the ranges that call it, or give [] to close it")
        if self._given.get("name") not in (None, live.name) and isinstance(self._given["name"], str):
            problems.add("adopt.args['name']", self._given["name"], f"cluster_name is {live.name!r}", _FIX)
        for name, addon in self._plan.addons.items():
            if self.has_addon(name) and (addon.args or (name == CNI and addon.configuration)):
                fix = "Set it where that add-on is declared, such as in adopt.args"
                problems.add(f"settings of add-on {name}", None, "it exists already, and is left as it is", fix)

    def _has_our_admin(self) -> bool:
        """Whether the last stage is safe from locking everyone out. An admin that is an Output is taken on trust."""
        if "admins" in self._plan.args:
            admins = [e["principal_arn"] for e in self._plan.access.values() if e.get("policy") == "cluster-admin"]
        else:
            admins = [self.deployer_arn()]
        for admin in admins:
            try:
                if isinstance(admin, str):
                    aws.eks.get_access_entry(self._live.name, principal_arn=admin, opts=self._invoke)
                return True
            except Exception as error:
                if not _NOT_FOUND.search(str(error)):
                    raise
        return False

    def deployer_arn(self) -> str:
        caller = aws.get_caller_identity(opts=self._invoke)
        return aws.iam.get_session_context(caller.arn, opts=self._invoke).issuer_arn

    async def keep_control_plane(self, props: dict[str, Any], group: aws.ec2.SecurityGroup, problems: Problems) -> None:
        """Adds our settings to the old aws.eks.Cluster, and checks that the rest still describes the live one."""
        args, live = self._plan.args, self._live
        # Should the URN be wrong after all, EKS refuses a second cluster of this name and nothing is deleted.
        props |= {"name": live.name, "version": args["version"]}
        props["tags"] = {**(props.get("tags") or {}), **args["tags"]}
        props["vpcConfig"]["securityGroupIds"] = [*(props["vpcConfig"].get("securityGroupIds") or ()), group.id]
        await check_in_place(problems, props, args["vpc_id"], live, _FIX, strict=True)

        network = args.get("network", {})
        live_subnets = sorted(live.vpc_config.subnet_ids)
        stated: Mapping[str, Any] = {
            "the subnets in adopt.args": props["vpcConfig"]["subnetIds"],
            "network.control_plane_subnet_ids": network.get("control_plane_subnet_ids", live_subnets),
        }
        for path, subnet_ids in stated.items():
            known = await peek(subnet_ids)
            if known is UNKNOWN or set(known) != set(live_subnets):
                problems.add(path, None, f"the control plane is in {', '.join(live_subnets)}", "Give those subnets")
        live_range = live.kubernetes_network_configs[0].service_ipv4_cidr
        if (wanted := await peek(network.get("service_cidr", live_range))) != live_range:
            problems.add("network.service_cidr", wanted, f"the cluster has {live_range}, for good", "Remove it")

    def confirmed(self, cluster: Output[aws.eks.Cluster]) -> Output[aws.eks.Cluster]:
        """The cluster, once the engine has matched it with the one in the stack's state."""

        async def confirm(resource: aws.eks.Cluster) -> aws.eks.Cluster:
            problems = Problems(self._subject)
            if await peek(resource.arn) != self._live.arn:
                cause = f"the stack has no eks.Cluster of this name and parent that holds {self._live.name!r}"
                problems.add("adopt.name", self.name, cause, _FIX)
            key_arn = await peek(resource.encryption_config, "provider", "key_arn")
            wanted = await peek(self._given.get("encryption_config_key_arn"))
            if wanted != (key_arn if isinstance(key_arn, str) else None):
                problems.add("adopt.args['encryption_config_key_arn']", wanted, "the cluster has another key", _FIX)
            problems.stop_if_any()
            return resource

        return cluster.apply(lambda resource: asyncio.ensure_future(confirm(resource)))
