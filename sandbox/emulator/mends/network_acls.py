"""Network ACLs: the entries that AWS adds by itself, in both address families."""

from __future__ import annotations

from typing import Any

from moto.ec2.models.network_acls import NetworkAclBackend

from sandbox.emulator.call import Call
from sandbox.emulator.mends import MENDS, Forward, patch

mend = MENDS["ec2"]
_create_acl = NetworkAclBackend.create_network_acl


def _add_standard_entries(ec2: Any, acl: Any) -> None:
    """Every ACL ends by denying everything. Before that, a VPC's default one allows everything."""
    entries: list[tuple[int, str, str | None, str | None]] = [(32767, "deny", "0.0.0.0/0", None)]
    if ec2.get_vpc(acl.vpc_id).get_cidr_block_association_set(ipv6=True):
        entries.append((32768, "deny", None, "::/0"))
        if acl.default:
            entries.append((101, "allow", None, "::/0"))
    present = {(entry.rule_number, entry.egress) for entry in acl.entries}
    for number, action, ipv4, ipv6 in entries:
        for egress in (False, True):
            if (number, egress) not in present:
                ec2.create_network_acl_entry(acl.id, number, "-1", action, egress, ipv4, None, None, None, None, ipv6)


@patch(NetworkAclBackend, "create_network_acl")
def _create_with_standard_entries(ec2: Any, *args: Any, **kwargs: Any) -> Any:
    acl = _create_acl(ec2, *args, **kwargs)
    _add_standard_entries(ec2, acl)
    return acl


def _acls_of(call: Call) -> list[Any]:
    return [acl for acl in call.ec2.network_acls.values() if acl.vpc_id == call.params["VpcId"]]


@mend("AssociateVpcCidrBlock")
def associate_vpc_cidr_block(call: Call, forward: Forward) -> Any:
    result = forward()
    for acl in _acls_of(call):
        _add_standard_entries(call.ec2, acl)
    return result


@mend("DeleteVpc")
def delete_vpc(call: Call, forward: Forward) -> Any:
    result = forward()
    for acl in _acls_of(call):
        del call.ec2.network_acls[acl.id]
    return result


@mend("DescribeNetworkAcls")
def describe_acls(call: Call, forward: Forward) -> Any:
    for acl_id in call.params.get("NetworkAclIds", []):
        call.ec2.get_network_acl(acl_id)  # moto's handler reports a missing ACL as a missing route table
    return forward()


@mend("CreateNetworkAclEntry", "ReplaceNetworkAclEntry")
def write_entry(call: Call, forward: Forward) -> Any:
    call.params["Icmp"] = call.params.get("IcmpTypeCode", {})  # the name under which moto looks for it
    return forward()
