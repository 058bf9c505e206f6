"""Everything that a SafeCluster will build, worked out and checked before it builds anything."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from ..args import AccessArgs, ChartArgs, SafeClusterArgs
from ..args.common import Text
from ..knowledge import endpoints, limits
from ..knowledge.addons import EFS_CSI, NFS_PORT
from ..knowledge.flows import AWS_APIS, CLUSTER_FLOWS, INTERNET, Flow, webhook_flow
from ..knowledge.ports import WEBHOOKS, IpFamily, tcp
from ..knowledge.rules import NODES, PRIMARY, Rule, rules_for
from ..knowledge.tags import KARPENTER_DISCOVERY_TAG
from ..knowledge.versions import OLDEST_CREATABLE, parse_version
from . import values
from .access import plan_access
from .addons import CONTROLLER_NAMESPACE, AddonPlan, Identity, choose_identity, plan_addons
from .adoption import check_adoption
from .compute import ComputePlan, check_profile_limits, plan_compute, switch
from .network import OwnRule, check_network, check_rules, plan_own_rules
from .problems import Problems, at
from .shape import conform
from .tags import check_instance_keys, check_tags
from .vpc import VpcPlan
from .webhooks import webhook_flows

LOAD_BALANCER_CONTROLLER = "aws-load-balancer-controller"


@dataclass(frozen=True)
class ClusterPlan:
    args: SafeClusterArgs  # with each Output wrapped in its checks
    cluster_name: str
    ip_family: IpFamily
    compute: ComputePlan
    addons: dict[str, AddonPlan]
    access: dict[str, AccessArgs]
    webhooks: list[Flow]
    rules: list[Rule]
    own_rules: list[OwnRule]
    load_balancer_controller: ChartArgs | None
    controller_identity: Identity | None  # of Karpenter and the load balancer controller
    isolated: bool  # in a SafeVpc with no internet

    @property
    def disk_key_arn(self) -> Text | None:
        """For every disk that names no key of its own."""
        return self.args.get("encryption", {}).get("disk_key_arn")

    @property
    def services(self) -> set[str]:
        """The AWS services that the cluster's features call."""
        compute = self.compute
        services = {*endpoints.NODE_SERVICES, endpoints.IRSA_SERVICE}
        services.update(service for addon in self.addons.values() for service in addon.facts.services)
        if compute.has_nodes or compute.auto_mode is not None:
            services.add(endpoints.POD_IDENTITY_SERVICE)
        if compute.karpenter is not None:
            services.update(endpoints.KARPENTER_SERVICES)
            services.update(endpoints.SSM_SERVICES if compute.karpenter.get("ssm") else ())
        if self.load_balancer_controller is not None:
            services.add(endpoints.LOAD_BALANCER_SERVICE)
        if self.args.get("kubernetes", {}).get("fargate_logging"):
            services.add(endpoints.LOGS_SERVICE)
        return services


def plan_cluster(
    name: str, stack: str, given: SafeClusterArgs, vpc: VpcPlan | None = None, public_subnets: Collection[Text] = ()
) -> ClusterPlan:
    """`vpc` and `public_subnets` are known when the cluster sits in a SafeVpc. Raises InvalidInputError."""
    problems = Problems(f"SafeCluster {name!r}")
    args = conform(problems, given, SafeClusterArgs)
    ip_family, isolated = args.get("ip_family", "ipv4"), vpc is not None and not vpc.internet
    cluster_name = args.get("cluster_name", f"{name}-{stack}".replace(".", "-"))
    values.name(problems, "name", name, limits.CLUSTER_NAME_LENGTH)
    values.name(problems, "cluster_name", cluster_name, limits.CLUSTER_NAME_LENGTH)
    _check_version(problems, args)
    _check_settings(problems, args)
    check_network(problems, args, vpc.known_range if vpc else None)
    check_adoption(problems, args)

    compute = plan_compute(problems, args)
    addons = plan_addons(problems, args, compute)
    check_profile_limits(problems, name, compute)
    access = plan_access(problems, args)
    controller = switch(args.get("kubernetes", {}).get("load_balancer_controller"), ChartArgs())
    identity = None
    if controller is not None or compute.karpenter is not None:
        path = "karpenter" if controller is None else "kubernetes.load_balancer_controller"
        identity = choose_identity(problems, path, CONTROLLER_NAMESPACE, args, compute)

    webhooks = [*webhook_flows(problems, args.get("webhooks")), *_installed_webhooks(addons.values(), controller)]
    flows = [*CLUSTER_FLOWS, *webhooks, *_outbound_flows(args, isolated)]
    # An adopted cluster may have managed nodes or Fargate profiles that its program made by itself.
    joined = compute.uses_primary_group or "adopt" in args
    rules = rules_for(flows, [NODES, PRIMARY] if joined else [NODES], ip_family) if compute.has_nodes else []
    own_rules = plan_own_rules(problems, args)
    check_rules(problems, rules, own_rules, args.get("network", {}).get("rules_quota", limits.RULES_PER_GROUP))

    plan = ClusterPlan(
        args,
        cluster_name,
        ip_family,
        compute,
        addons,
        access,
        webhooks,
        rules,
        own_rules,
        controller,
        identity,
        isolated,
    )
    _check_features(problems, plan)
    if vpc:
        _check_fit(problems, plan, vpc, public_subnets)
    problems.raise_if_any()
    return plan


def _installed_webhooks(addons: Iterable[AddonPlan], controller: ChartArgs | None) -> list[Flow]:
    ports = [(a.facts.name, port) for a in addons for port in (*a.facts.ports, *a.args.get("ports", ()))]
    if controller is not None:
        moved = str(controller.get("values", {}).get("webhookBindPort"))
        port = int(moved) if moved.isdecimal() else WEBHOOKS[LOAD_BALANCER_CONTROLLER].ports[0]
        ports.append((LOAD_BALANCER_CONTROLLER, port))
    return [webhook_flow(name, tcp(port)) for name, port in ports]


def _outbound_flows(args: SafeClusterArgs, isolated: bool) -> list[Flow]:
    egress = args.get("network", {}).get("egress", "open")
    # In an isolated VPC, restricted egress gets rules to the endpoints instead.
    return [INTERNET] if egress == "open" else [AWS_APIS] if egress == "restricted" and not isolated else []


def _check_version(problems: Problems, args: SafeClusterArgs) -> None:
    if "version" not in args:
        return
    if not (version := parse_version(args["version"])):
        problems.add("version", args["version"], "it is no Kubernetes version", 'Give major and minor, as in "1.36"')
    elif version < OLDEST_CREATABLE:
        oldest = ".".join(map(str, OLDEST_CREATABLE))
        problems.add("version", args["version"], "EKS no longer supports it", f"Use {oldest} or newer")


def _check_settings(problems: Problems, args: SafeClusterArgs) -> None:
    args["tags"] = check_tags(problems, "tags", args.get("tags", {}))
    check_instance_keys(problems, "tags", args["tags"], args.get("tag_options", {}))
    iam, encryption = args.get("iam", {}), args.get("encryption", {})
    values.iam(problems, "iam", iam)
    values.arns(problems, "iam", iam, "cluster_role_arn", "node_role_arn", "fargate_role_arn")
    if isinstance(fargate_role := iam.get("fargate_role_arn"), str) and fargate_role.count("/") > 1:
        problems.add("iam.fargate_role_arn", fargate_role, "Fargate's role may have no path", "Use a role at /")
    values.arns(problems, "encryption", encryption, "key_arn", "disk_key_arn", "logs_key_arn")
    values.arns(problems, "kubeconfig", args.get("kubeconfig", {}), "role_arn")
    values.retention(problems, "logging.retention_days", args.get("logging", {}).get("retention_days"))


def _check_features(problems: Problems, plan: ClusterPlan) -> None:
    """Combinations that cannot work."""
    args, compute = plan.args, plan.compute
    network, kubernetes = args.get("network", {}), args.get("kubernetes", {})
    for key in ("node_ingress", "node_egress", "network_policies", "prefix_delegation", "egress"):
        if not compute.has_nodes and (value := network.get(key)) and value != "open":
            fix = "Remove it, or add a node group"
            problems.add(f"network.{key}", value, "it applies to node groups and Karpenter's nodes only", fix)
    if kubernetes.get("fargate_logging") and not compute.fargate_profiles:
        problems.add("kubernetes.fargate_logging", True, "there is no Fargate profile", "Add one, or remove it")
    if kubernetes.get("default_storage_class") and not compute.has_nodes and compute.auto_mode is None:
        problems.add("kubernetes.default_storage_class", True, "Fargate cannot mount EBS volumes", "Add a node group")
    calls_api = compute.node_pools or any(value is not False for value in kubernetes.values())
    if calls_api and "admins" in args and not any(e.get("policy") == "cluster-admin" for e in plan.access.values()):
        problems.add("admins", args["admins"], "nobody could install what you asked for", "Add the deploying role")

    egress = [rule for rule in plan.own_rules if rule.direction == "egress"]
    if network.get("egress") == "listed" and not any(rule.ports.covers(AWS_APIS.ports[0]) for rule in egress):
        fix = "Add port 443 to your VPC endpoints or proxy in network.node_egress"
        problems.add("network.egress", "listed", "nodes could not reach ECR, S3 and EC2", fix)
    narrowed = network.get("egress", "open") != "open"
    if narrowed and EFS_CSI in plan.addons and not any(rule.ports.covers(tcp(NFS_PORT)) for rule in egress):
        fix = f"Add port {NFS_PORT} to your mount targets in network.node_egress"
        problems.add(at("addons", EFS_CSI), None, "nodes could not mount a file system", fix)
    if compute.karpenter is not None and KARPENTER_DISCOVERY_TAG in args["tags"]:
        cause = "it would land on both security groups, and Karpenter would attach both"
        problems.add(at("tags", KARPENTER_DISCOVERY_TAG), None, cause, "Remove it; the nodes' group gets it anyway")


def check_private_subnets(problems: Problems, path: str, subnet_ids: object, public: Collection[Text]) -> None:
    if isinstance(subnet_ids, list) and any(mine is theirs for mine in subnet_ids for theirs in public):
        cause = "these are public subnets, where pods and nodes without a public address have no way out"
        problems.add(path, None, cause, "Use the VPC's private_subnet_ids")


def _check_fit(problems: Problems, plan: ClusterPlan, vpc: VpcPlan, public: Collection[Text]) -> None:
    if plan.ip_family == "ipv6" and vpc.ip_family != "ipv6":
        problems.add("ip_family", "ipv6", "the SafeVpc has no IPv6 range", 'Give the SafeVpc ip_family="ipv6" too')
    compute = plan.compute
    check_private_subnets(problems, "subnet_ids", plan.args.get("subnet_ids"), public)
    for key, group in compute.node_groups.items():
        check_private_subnets(problems, f"{at('node_groups', key)}.subnet_ids", group.subnet_ids, public)
    for key, profile in compute.fargate_profiles.items():
        check_private_subnets(problems, f"{at('fargate_profiles', key)}.subnet_ids", profile.get("subnet_ids"), public)
    if not plan.isolated:
        return
    if "external-dns" in plan.addons:
        cause = "it calls Route 53, which has no regional endpoint that a SafeVpc could make"
        problems.add(at("addons", "external-dns"), None, cause, "Remove it, or give the VPC internet access")
    karpenter_chart = switch((compute.karpenter or {}).get("chart"), ChartArgs())
    cause = "its image is on a public registry, and the VPC has no internet"
    if karpenter_chart is not None and not _sets(karpenter_chart, "controller", "image"):
        problems.add("karpenter.chart", None, cause, "Copy it to ECR, and set controller.image in its values")
    if plan.load_balancer_controller is not None and not _sets(plan.load_balancer_controller, "image"):
        problems.add("kubernetes.load_balancer_controller", None, cause, "Copy it to ECR, and set image in its values")


def _sets(chart: ChartArgs, *path: str) -> bool:
    value: object = chart.get("values")
    for key in path:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value is not None
