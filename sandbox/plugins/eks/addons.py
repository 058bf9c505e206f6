"""The add-ons that eks.Cluster installs."""

from collections.abc import Sequence
from typing import Any

import pulumi
import pulumi_aws as aws

from sandbox.plugins.eks.component import Component, Inputs, output, refuse_others, to_json

_CNI_ENVIRONMENT = {
    "AWS_VPC_ENI_MTU": "9001",
    "AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG": "false",
    "AWS_VPC_K8S_CNI_EXTERNALSNAT": "false",
    "AWS_VPC_K8S_CNI_LOGLEVEL": "DEBUG",
    "AWS_VPC_K8S_CNI_LOG_FILE": "/host/var/log/aws-routed-eni/ipamd.log",
    "AWS_VPC_K8S_CNI_VETHPREFIX": "eni",
    "AWS_VPC_K8S_PLUGIN_LOG_FILE": "/var/log/aws-routed-eni/plugin.log",
    "AWS_VPC_K8S_PLUGIN_LOG_LEVEL": "DEBUG",
    "ENABLE_POD_ENI": "false",
    "WARM_ENI_TARGET": "1",
}
_CNI_SWITCHES = {"enablePrefixDelegation": "ENABLE_PREFIX_DELEGATION", "enablePodEni": "ENABLE_POD_ENI"}
_CNI_INPUTS = {
    *_CNI_SWITCHES,
    *("clusterName", "clusterVersion", "tags", "addonVersion", "serviceAccountRoleArn", "enableNetworkPolicy"),
    *("configurationValues", "resolveConflictsOnCreate", "resolveConflictsOnUpdate"),
}


def create_addon(
    owner: Component,
    name: str,
    addon: str,
    cluster: Inputs,
    options: Inputs,
    depends_on: Sequence[pulumi.Resource] = (),
) -> aws.eks.Addon:
    """`cluster` has clusterName, clusterVersion and tags. The add-on is the newest one unless a version is given."""
    version = options.get("version")
    if version is None:
        version = aws.eks.get_addon_version_output(
            addon_name=addon, kubernetes_version=cluster["clusterVersion"], most_recent=True, opts=owner.invoke_options
        ).version
    values = output(options.get("configurationValues"))
    return aws.eks.Addon(
        name,
        cluster_name=cluster["clusterName"],
        addon_name=addon,
        addon_version=version,
        preserve=True,
        resolve_conflicts_on_create=options.get("resolveConflictsOnCreate", "OVERWRITE"),
        resolve_conflicts_on_update=options.get("resolveConflictsOnUpdate", "OVERWRITE"),
        configuration_values=values.apply(lambda given: given and to_json(given, sort_keys=True)),
        service_account_role_arn=options.get("serviceAccountRoleArn"),
        tags=cluster.get("tags"),
        opts=owner.child(depends_on=list(depends_on)),
    )


class VpcCniAddon(Component):
    def __init__(self, name: str, inputs: Inputs, options: pulumi.ResourceOptions) -> None:
        refuse_others("VpcCniAddon", inputs, _CNI_INPUTS)
        super().__init__("VpcCniAddon", name, inputs, options)
        settings = {key: inputs.get(key) for key in (*_CNI_SWITCHES, "enableNetworkPolicy", "configurationValues")}
        own = {"version": inputs.get("addonVersion"), "configurationValues": output(settings).apply(_cni_values)}
        self.register_outputs({"addon": create_addon(self, name, "vpc-cni", inputs, {**inputs, **own})})


def _cni_values(settings: Inputs) -> dict[str, Any]:
    values = dict(settings.get("configurationValues") or {})
    if settings.get("enableNetworkPolicy") is not None:
        values.setdefault("enableNetworkPolicy", to_json(settings["enableNetworkPolicy"]))
    switches = {variable: "true" for key, variable in _CNI_SWITCHES.items() if settings.get(key)}
    values["env"] = _CNI_ENVIRONMENT | switches | values.get("env", {})
    init = values.get("init", {})
    values["init"] = init | {"env": {"DISABLE_TCP_EARLY_DEMUX": "false"} | init.get("env", {})}
    return values
