"""Subnets: IPv6 blocks, the attributes that moto drops, and zones."""

from __future__ import annotations

from typing import Any

from moto.ec2.models.subnets import Subnet

from sandbox.emulator.call import Call, Json
from sandbox.emulator.errors import AwsError
from sandbox.emulator.mends import MENDS, Forward, patch

mend = MENDS["ec2"]
_filter_value = Subnet.get_filter_value


@patch(Subnet, "get_filter_value")
def _subnet_filter_value(subnet: Subnet, name: str, method_name: str | None = None) -> Any:
    if name == "ipv6-cidr-block-association.association-id":
        return list(subnet.ipv6_cidr_block_associations)
    return _filter_value(subnet, name, method_name)


@patch(Subnet, "arn", as_property=True)
def _arn(subnet: Subnet) -> str:
    ec2 = subnet.ec2_backend
    return f"arn:{ec2.partition}:ec2:{ec2.region_name}:{ec2.account_id}:subnet/{subnet.id}"


@patch(Subnet, "ipv6_cidr_block_association_set", as_property=True)
def _ipv6_blocks(subnet: Subnet) -> list[Json]:
    blocks = subnet.ipv6_cidr_block_associations.values()
    return [block for block in blocks if block["ipv6CidrBlockState"]["State"] == "associated"]


@patch(Subnet, "available_ip_address_count", as_property=True)
def _free_addresses(subnet: Any) -> int:
    interfaces = [eni for eni in subnet.ec2_backend.enis.values() if eni.subnet.id == subnet.id]
    return int(subnet._available_ip_addresses) - sum(len(eni.private_ip_addresses or []) for eni in interfaces)


@mend("CreateSubnet")
def create_subnet(call: Call, forward: Forward) -> Any:
    zones = call.ec2.describe_availability_zones()
    if wanted := call.params.get("AvailabilityZone") or call.params.get("AvailabilityZoneId"):
        # moto accepts any region's zones, and files a subnet under the zone's name even when given only its id.
        names = [zone.name for zone in zones if wanted in (zone.name, zone.zone_id)]
        if not names:
            raise AwsError("InvalidParameterValue", f"Value ({wanted}) for parameter availabilityZone is invalid.")
        call.params["AvailabilityZone"] = names[0]
    result = forward()
    subnet = result.result["Subnet"]
    subnet.default_for_az = subnet.map_public_ip_on_launch = subnet.enable_dns64 = False
    return result


@mend("ModifySubnetAttribute")
def modify_subnet_attribute(call: Call, forward: Forward) -> Any:
    subnet, params = call.ec2.get_subnet(call.params["SubnetId"]), call.params
    dns_options = subnet.private_dns_name_options_on_launch
    if "EnableDns64" in params:
        subnet.enable_dns64 = params["EnableDns64"]["Value"]
    if "EnableResourceNameDnsAAAARecordOnLaunch" in params:
        dns_options["EnableResourceNameDnsAAAARecord"] = params["EnableResourceNameDnsAAAARecordOnLaunch"]["Value"]
    if "PrivateDnsHostnameTypeOnLaunch" in params:
        dns_options["HostnameType"] = params["PrivateDnsHostnameTypeOnLaunch"]
    return forward()


@mend("DeleteSubnet")
def delete_subnet(call: Call, forward: Forward) -> Any:
    result = forward()
    for acl in call.ec2.network_acls.values():
        acl._associations = {k: v for k, v in acl._associations.items() if v.subnet_id != call.params["SubnetId"]}
    return result


@mend("DescribeAvailabilityZones")
def describe_availability_zones(call: Call, forward: Forward) -> Json:
    filters = call.filters
    if "opt-in-not-required" not in filters.pop("opt-in-status", ["opt-in-not-required"]):
        return {"AvailabilityZones": []}
    zones = call.ec2.describe_availability_zones(filters, call.params.get("ZoneNames"), call.params.get("ZoneIds"))
    common = {"OptInStatus": "opt-in-not-required", "GroupName": call.region, "NetworkBorderGroup": call.region}
    return {"AvailabilityZones": [vars(zone) | common | {"ZoneName": zone.name} for zone in zones]}
