"""Endpoints of AWS services: their names in each partition, their options, interfaces and routes."""

from __future__ import annotations

import json
import re
from typing import Any

from moto.ec2.models.vpcs import AWS_ENDPOINT_SERVICES, VPCEndPoint
from moto.ec2.utils import random_vpc_ep_id

from sandbox.emulator.call import Call, Json
from sandbox.emulator.errors import AwsError
from sandbox.emulator.mends import MENDS, Forward
from sandbox.emulator.mends.security_groups import find_group
from sandbox.emulator.tag_rules import specified_tags

mend = MENDS["ec2"]

_GATEWAY_SERVICES = ("dynamodb", "s3")
# In China, these interface endpoints start with "cn." (the AWS CDK's table, cut to what a cluster might use).
_CHINA_PREFIXED = (
    "autoscaling",
    "ebs",
    "ec2",
    "ecr.api",
    "ecr.dkr",
    "eks",
    "elasticfilesystem",
    "monitoring",
    "s3",
    "sqs",
    "sts",
    "xray",
)
_CLUSTER_SERVICES = ("eks-auth", "oidc-eks", "elasticloadbalancing", "kms", "logs", "ssm", "ssmmessages", "ec2messages")


def _service_name(call: Call, service: str, kind: str) -> str:
    prefixed = call.partition == "aws-cn" and kind == "Interface" and service in _CHINA_PREFIXED
    return f"{'cn.' if prefixed else ''}com.amazonaws.{call.region}.{service}"


def _check_service(call: Call, name: str, kind: str) -> None:
    """Refuses a name that is known to be wrong. Global services, and those of other accounts, pass."""
    regional = re.fullmatch(r"(?:cn\.)?com\.amazonaws\.([a-z]{2}(?:-[a-z]+)+-\d)\.(.+)", name)
    if not regional:
        return
    region, service = regional.groups()
    if kind == "Gateway" and service not in _GATEWAY_SERVICES:
        raise AwsError("InvalidParameter", f"Endpoint type (Gateway) does not match the service types of {name}.")
    either_prefix = call.partition == "aws-cn" and (kind == "Gateway" or service not in _CHINA_PREFIXED)
    if region != call.region or (not either_prefix and name != _service_name(call, service, kind)):
        raise AwsError("InvalidServiceName", f"The Vpc Endpoint Service '{name}' does not exist")


@mend("DescribeVpcEndpointServices")
def describe_services(call: Call, forward: Forward) -> Json:
    """moto's handler imports most of moto to answer."""
    interfaces = sorted({*AWS_ENDPOINT_SERVICES, *_CHINA_PREFIXED, *_CLUSTER_SERVICES})
    offers = [(service, "Gateway") for service in _GATEWAY_SERVICES] + [(s, "Interface") for s in interfaces]
    names = call.params.get("ServiceNames") or call.filters.get("service-name")
    zones = [zone.name for zone in call.ec2.describe_availability_zones()]
    details = [
        {
            "ServiceName": _service_name(call, service, kind),
            "ServiceId": f"vpce-svc-{index:017x}",
            "ServiceType": [{"ServiceType": kind}],
            "Owner": "amazon",
            "AvailabilityZones": zones,
            "PrivateDnsName": f"{service}.{call.region}.{call.dns_suffix}" if kind == "Interface" else None,
            "SupportedIpAddressTypes": ["ipv4", "ipv6"],
            "VpcEndpointPolicySupported": True,
        }
        for index, (service, kind) in enumerate(offers)
        if (not names or _service_name(call, service, kind) in names)
        and kind in call.filters.get("service-type", [kind])
    ]
    for name in set(call.params.get("ServiceNames", [])) - {detail["ServiceName"] for detail in details}:
        raise AwsError("InvalidServiceName", f"The Vpc Endpoint Service '{name}' does not exist")
    return {"ServiceDetails": details, "ServiceNames": [detail["ServiceName"] for detail in details]}


@mend("CreateVpcEndpoint")
def create_endpoint(call: Call, forward: Forward) -> Json:
    params, ec2 = call.params, call.ec2
    vpc, name, kind = ec2.get_vpc(params["VpcId"]), params["ServiceName"], params.get("VpcEndpointType", "Gateway")
    _check_service(call, name, kind)
    private_dns = kind == "Interface" and params.get("PrivateDnsEnabled", True)
    if private_dns and not (vpc.enable_dns_support and vpc.enable_dns_hostnames):
        message = f"Enabling private DNS requires both enableDnsSupport and enableDnsHostnames to be true for {vpc.id}"
        raise AwsError("InvalidParameter", message)
    default_groups = [ec2.get_default_security_group(vpc.id).id] if kind == "Interface" else []
    members = (
        params.get("RouteTableIds", []),
        params.get("SubnetIds", []),
        params.get("SecurityGroupIds", default_groups),
    )
    _check_members(call, *members)
    endpoint: Any = VPCEndPoint(ec2, random_vpc_ep_id(), vpc.id, name, kind, params.get("PolicyDocument"), [])  # type: ignore[abstract]
    endpoint.add_tags(specified_tags(params, "vpc-endpoint"))
    endpoint.private_dns_enabled, endpoint.requester_managed, endpoint.service_region = private_dns, False, call.region
    endpoint.ip_address_type = params.get("IpAddressType", "ipv4")
    record_type = endpoint.ip_address_type if kind == "Interface" else "service-defined"
    endpoint.dns_options = {"DnsRecordIpType": record_type} | params.get("DnsOptions", {})
    if kind == "Interface":
        endpoint.dns_entries = [{"DnsName": f"{endpoint.id}.{call.region}.vpce.{call.dns_suffix}"}]
    else:
        lists = ec2.describe_managed_prefix_lists(filters={"prefix-list-name": [name.removeprefix("cn.")]})
        endpoint.destination_prefix_list_id = lists[0].id if lists else None
    ec2.vpc_end_points[endpoint.id] = endpoint
    _attach(call, endpoint, *members)
    return {"VpcEndpoint": endpoint}


@mend("ModifyVpcEndpoint")
def modify_endpoint(call: Call, forward: Forward) -> Json:
    params, endpoint = call.params, call.ec2.get_vpc_end_point(call.params["VpcEndpointId"])

    def changed(current: list[str], field: str) -> list[str]:
        kept = [item for item in current if item not in params.get(f"Remove{field}", [])]
        return list(dict.fromkeys(kept + params.get(f"Add{field}", [])))

    members = (
        changed(endpoint.route_table_ids, "RouteTableIds"),
        changed(endpoint.subnet_ids, "SubnetIds"),
        changed(endpoint.security_group_ids, "SecurityGroupIds"),
    )
    _check_members(call, *members)
    _attach(call, endpoint, *members)
    endpoint.private_dns_enabled = params.get("PrivateDnsEnabled", endpoint.private_dns_enabled)
    endpoint.ip_address_type = params.get("IpAddressType", endpoint.ip_address_type)
    endpoint.dns_options |= params.get("DnsOptions", {})
    endpoint.policy_document = params.get("PolicyDocument", endpoint.policy_document)
    if params.get("ResetPolicy"):
        endpoint.policy_document = json.dumps(VPCEndPoint.DEFAULT_POLICY)
    return {"Return": True}


@mend("DeleteVpcEndpoints")
def delete_endpoints(call: Call, forward: Forward) -> Json:
    for endpoint_id in call.params.get("VpcEndpointIds", []):
        if endpoint := call.ec2.vpc_end_points.pop(endpoint_id, None):
            _attach(call, endpoint, [], [], [])
    return {"Unsuccessful": []}


def _check_members(call: Call, table_ids: list[str], subnet_ids: list[str], group_ids: list[str]) -> None:
    for table_id in table_ids:
        call.ec2.get_route_table(table_id)
    for group_id in group_ids:
        find_group(call.ec2, group_id)
    if len({call.ec2.get_subnet(subnet_id).availability_zone for subnet_id in subnet_ids}) < len(subnet_ids):
        raise AwsError("DuplicateSubnetsInSameZone", "A VPC endpoint takes one subnet in each availability zone.")


def _attach(call: Call, endpoint: Any, table_ids: list[str], subnet_ids: list[str], group_ids: list[str]) -> None:
    """Replaces the endpoint's routes and network interfaces."""
    ec2 = call.ec2
    for table in ec2.route_tables.values():
        table._routes = {key: route for key, route in table._routes.items() if route.gateway is not endpoint}
    for interface_id in endpoint.network_interface_ids:
        ec2.enis[interface_id].delete()
    endpoint.route_table_ids, endpoint.subnet_ids, endpoint.security_group_ids = table_ids, subnet_ids, group_ids
    endpoint.network_interface_ids = []
    for table_id in table_ids:
        destination = endpoint.destination_prefix_list_id
        ec2.create_route(table_id, None, gateway_id=endpoint.id, destination_prefix_list_id=destination)
    for subnet in map(ec2.get_subnet, subnet_ids):
        description = f"VPC Endpoint Interface {endpoint.id}"
        address = subnet.get_available_subnet_ip(None)
        interface = ec2.create_network_interface(subnet, address, group_ids=group_ids, description=description)
        interface.interface_type, interface.status, interface.requester_managed = "vpc_endpoint", "in-use", True
        endpoint.network_interface_ids.append(interface.id)


@mend("DescribePrefixLists")
def describe_prefix_lists(call: Call, forward: Forward) -> Json:
    return {
        "PrefixLists": [
            {
                "PrefixListId": prefix_list.id,
                "PrefixListName": prefix_list.prefix_list_name,
                "Cidrs": [entry["Cidr"] for entry in prefix_list.entries[1]],
            }
            for prefix_list in forward().result["PrefixLists"]
        ]
    }
