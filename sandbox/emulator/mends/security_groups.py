"""Security groups and their rules. moto keeps the groups; the rules' handling is ours, because moto's loses
descriptions, misses duplicates, cannot modify a reference and miscounts the quota."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from moto.ec2.models.security_groups import SecurityGroup, SecurityGroupRule

from sandbox.emulator.call import Call, Json
from sandbox.emulator.client import ACCOUNT_ID
from sandbox.emulator.errors import AwsError
from sandbox.emulator.mends import MENDS, Forward, patch
from sandbox.emulator.tag_rules import specified_tags

mend = MENDS["ec2"]

RULE_QUOTA = 60  # in each direction and each address family
_TEXT = re.compile(r"[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}")
_PROTOCOL_NAMES = {"6": "tcp", "17": "udp", "1": "icmp", "58": "icmpv6", "all": "-1"}
# A peer's kind is its field in an IpPermission's list. These are the list's name, and the field in a flat rule.
_PEER_KINDS = {
    "CidrIp": ("IpRanges", "CidrIpv4"),
    "CidrIpv6": ("Ipv6Ranges", "CidrIpv6"),
    "GroupId": ("UserIdGroupPairs", "ReferencedGroupId"),
    "PrefixListId": ("PrefixListIds", "PrefixListId"),
}


class Permission(NamedTuple):
    """What makes a rule distinct from the others in its direction."""

    peer_kind: str
    peer: str
    protocol: str = "-1"
    from_port: int = -1
    to_port: int = -1


def find_group(ec2: Any, group_id: str) -> Any:
    if group := ec2.get_security_group_from_id(group_id):
        return group
    raise AwsError("InvalidGroup.NotFound", f"The security group '{group_id}' does not exist")


def ensure_rule(group: Any, permission: Permission, *, egress: bool) -> None:
    """Adds a rule that AWS makes by itself, unless it is there."""
    if permission not in map(_permission_of, _rules(group, egress)):
        _add_rule(group, permission, None, egress)


def _rules(group: Any, egress: bool) -> list[Any]:
    return group.egress_rules if egress else group.ingress_rules  # type: ignore[no-any-return]


def _permission_of(rule: Any) -> Permission:
    peers = rule.ip_range | rule.source_group | {"PrefixListId": rule.prefix_list_id}
    kind = next(kind for kind in _PEER_KINDS if peers.get(kind))
    ports = (-1 if port is None else port for port in (rule.from_port, rule.to_port))
    return Permission(kind, peers[kind], rule.ip_protocol, *ports)


def _description_of(rule: Any) -> str | None:
    return getattr(rule, "text", None)  # moto's own default rules lack the attribute


def _write_rule(rule: Any, permission: Permission, description: str | None) -> None:
    kind, peer, rule.ip_protocol, rule.from_port, rule.to_port = permission
    rule.ip_range = {kind: peer} if kind.startswith("Cidr") else {}
    rule.source_group = {kind: peer} if kind == "GroupId" else {}
    rule.prefix_list_id = peer if kind == "PrefixListId" else None
    rule.text = description or None


def _add_rule(group: Any, permission: Permission, description: str | None, egress: bool) -> Any:
    rule = SecurityGroupRule(group.ec2_backend, "-1", group.id, None, None, None, is_egress=egress)
    _write_rule(rule, permission, description)
    _rules(group, egress).append(rule)
    return rule


def _parse_permission(source: Json, kind: str, peer: str) -> Permission:
    protocol = str(source.get("IpProtocol", "")).lower()
    protocol = _PROTOCOL_NAMES.get(protocol, protocol)
    if protocol not in _PROTOCOL_NAMES.values() and not (protocol.isdigit() and int(protocol) < 256):
        raise AwsError("InvalidParameterValue", f"Invalid value '{protocol}' for IP protocol. Unknown protocol.")
    ports = (source.get("FromPort", -1), source.get("ToPort", -1))
    if protocol in ("tcp", "udp") and not 0 <= ports[0] <= ports[1] <= 65535:
        raise AwsError("InvalidParameterValue", f"Invalid TCP/UDP port range ({ports[0]}:{ports[1]})")
    if kind.startswith("Cidr"):
        try:
            peer = str((ipaddress.IPv4Network if kind == "CidrIp" else ipaddress.IPv6Network)(peer, strict=False))
        except ValueError:
            raise AwsError("InvalidParameterValue", f"CIDR block {peer} is malformed") from None
    return Permission(kind, peer, protocol, *(ports if protocol in ("tcp", "udp", "icmp", "icmpv6") else (-1, -1)))


def _requested(call: Call) -> Iterator[tuple[Permission, str | None]]:
    if "CidrIp" in call.params:
        yield _parse_permission(call.params, "CidrIp", call.params["CidrIp"]), None
    for source in call.params.get("IpPermissions", []):
        for kind, (list_name, _) in _PEER_KINDS.items():
            for entry in source.get(list_name, []):
                peer = entry.get(kind) or _named_group(call, entry.get("GroupName", "")).id
                yield _parse_permission(source, kind, peer), entry.get("Description")


def _named_group(call: Call, name: str) -> Any:
    return call.ec2.get_security_group_from_name(name) or find_group(call.ec2, name)


def _target_group(call: Call) -> Any:
    if "GroupId" in call.params:
        return find_group(call.ec2, call.params["GroupId"])
    return _named_group(call, call.params.get("GroupName", ""))


def _check_description(permission: Permission, description: str | None) -> None:
    if description and (not _TEXT.fullmatch(description) or (permission.peer_kind == "GroupId" and "&" in description)):
        raise AwsError(
            "InvalidParameterValue",
            f"Invalid rule description {description!r}. Valid descriptions are strings less than 256 characters "
            "from the following set: a-zA-Z0-9. _-:/()#,@[]+=&;{}!$*",
        )


def _check_rules(call: Call, kept: list[Permission], added: list[Permission]) -> None:
    """Checks one direction of a group as it would be after a change."""
    for index, permission in enumerate(added):
        if permission.peer_kind == "GroupId":
            find_group(call.ec2, permission.peer)
        if permission.peer_kind == "PrefixListId" and permission.peer not in call.ec2.managed_prefix_lists:
            raise AwsError("InvalidPrefixListID.NotFound", f"The prefix list ID '{permission.peer}' does not exist")
        if permission in kept or permission in added[:index]:
            _, peer, protocol, from_port, to_port = permission
            rule = f"peer: {peer}, {protocol.upper()}, from port: {from_port}, to port: {to_port}, ALLOW"
            raise AwsError("InvalidPermission.Duplicate", f'the specified rule "{rule}" already exists')
    for family in ("IPv4", "IPv6"):
        if sum(_weight(call, permission, family) for permission in kept + added) > RULE_QUOTA:
            message = "The maximum number of rules per security group has been reached."
            raise AwsError("RulesPerSecurityGroupLimitExceeded", message)


def _weight(call: Call, permission: Permission, family: str) -> int:
    if prefix_list := call.ec2.managed_prefix_lists.get(permission.peer):
        aws_weight = 55 if "cloudfront" in prefix_list.prefix_list_name else 1
        return int(prefix_list.max_entries or aws_weight) if prefix_list.address_family == family else 0
    return int(permission.peer_kind in ("GroupId", "CidrIp" if family == "IPv4" else "CidrIpv6"))


def _flat_view(rule: Any) -> Json:
    kind, peer, protocol, from_port, to_port = _permission_of(rule)
    ec2 = rule.ec2_backend
    return {
        "SecurityGroupRuleId": rule.id,
        "SecurityGroupRuleArn": f"arn:{ec2.partition}:ec2:{ec2.region_name}:{ACCOUNT_ID}:security-group-rule/{rule.id}",
        "GroupId": rule.group_id,
        "GroupOwnerId": ACCOUNT_ID,
        "IsEgress": rule.is_egress,
        "IpProtocol": protocol,
        "FromPort": from_port,
        "ToPort": to_port,
        "Description": _description_of(rule),
        "Tags": rule.get_tags(),
        "ReferencedGroupInfo": {"GroupId": peer, "UserId": ACCOUNT_ID} if kind == "GroupId" else None,
        _PEER_KINDS[kind][1]: peer,
    }


def _grouped_view(rules: list[Any]) -> list[Json]:
    views: dict[tuple[str, int, int], Json] = {}
    for rule in rules:
        kind, peer, protocol, from_port, to_port = _permission_of(rule)
        blank: Json = {"IpProtocol": protocol, **{list_name: [] for list_name, _ in _PEER_KINDS.values()}}
        if protocol in ("tcp", "udp", "icmp", "icmpv6"):
            blank |= {"FromPort": from_port, "ToPort": to_port}
        entry = {kind: peer, "Description": _description_of(rule), "UserId": ACCOUNT_ID}
        views.setdefault((protocol, from_port, to_port), blank)[_PEER_KINDS[kind][0]].append(entry)
    return list(views.values())


@patch(SecurityGroup, "ip_permissions", as_property=True)
def _ingress_view(group: SecurityGroup) -> list[Json]:
    return _grouped_view(group.ingress_rules)


@patch(SecurityGroup, "ip_permissions_egress", as_property=True)
def _egress_view(group: SecurityGroup) -> list[Json]:
    return _grouped_view(group.egress_rules)


@mend("CreateSecurityGroup")
def create_security_group(call: Call, forward: Forward) -> Json:
    name, description = call.params.get("GroupName", ""), call.params.get("Description", "")
    vpc = call.ec2.get_vpc(call.params.get("VpcId") or call.ec2.default_vpc.id)
    if not name or not _TEXT.fullmatch(name) or name.startswith("sg-"):
        raise AwsError("InvalidParameterValue", f"Invalid security group name {name!r}.")
    if not _TEXT.fullmatch(description):
        raise AwsError("InvalidParameterValue", f"Invalid security group description {description!r}.")
    if any(group.name.lower() == name.lower() for group in call.ec2.groups[vpc.id].values()):
        raise AwsError("InvalidGroup.Duplicate", f"The security group '{name}' already exists for VPC '{vpc.id}'")
    group = find_group(call.ec2, forward().result["GroupId"])
    group.arn = call.arn("ec2", f"security-group/{group.id}")
    return {"GroupId": group.id, "SecurityGroupArn": group.arn, "Tags": group.get_tags()}


@mend("AuthorizeSecurityGroupIngress", "AuthorizeSecurityGroupEgress")
def authorize(call: Call, forward: Forward) -> Json:
    group, egress, requested = _target_group(call), call.operation.endswith("Egress"), list(_requested(call))
    if not requested:
        raise AwsError("MissingParameter", "A rule needs a CIDR block, a prefix list or a security group.")
    for permission, description in requested:
        _check_description(permission, description)
    _check_rules(call, [_permission_of(rule) for rule in _rules(group, egress)], [p for p, _ in requested])
    added = [_add_rule(group, permission, description, egress) for permission, description in requested]
    call.ec2.create_tags([rule.id for rule in added], specified_tags(call.params, "security-group-rule"))
    return {"Return": True, "SecurityGroupRules": [_flat_view(rule) for rule in added]}


def _rule_by_id(rules: list[Any], rule_id: str) -> Any:
    for rule in rules:
        if rule.id == rule_id:
            return rule
    raise AwsError("InvalidSecurityGroupRuleId.NotFound", f"The security group rule ID '{rule_id}' does not exist")


def _rule_by_permission(rules: list[Any], permission: Permission) -> Any:
    for rule in rules:
        if _permission_of(rule) == permission:
            return rule
    raise AwsError("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")


@mend("RevokeSecurityGroupIngress", "RevokeSecurityGroupEgress")
def revoke(call: Call, forward: Forward) -> Json:
    rules = _rules(_target_group(call), call.operation.endswith("Egress"))
    revoked = {_rule_by_id(rules, rule_id).id for rule_id in call.params.get("SecurityGroupRuleIds", [])}
    revoked |= {_rule_by_permission(rules, permission).id for permission, _ in _requested(call)}
    rules[:] = [rule for rule in rules if rule.id not in revoked]
    return {"Return": True}


@mend("UpdateSecurityGroupRuleDescriptionsIngress", "UpdateSecurityGroupRuleDescriptionsEgress")
def update_descriptions(call: Call, forward: Forward) -> Json:
    rules = _rules(_target_group(call), call.operation.endswith("Egress"))
    changes = [(_rule_by_permission(rules, permission), text) for permission, text in _requested(call)]
    for change in call.params.get("SecurityGroupRuleDescriptions", []):
        changes.append((_rule_by_id(rules, change["SecurityGroupRuleId"]), change.get("Description")))
    for rule, description in changes:
        _check_description(_permission_of(rule), description)
    for rule, description in changes:
        rule.text = description or None
    return {"Return": True}


@mend("ModifySecurityGroupRules")
def modify_rules(call: Call, forward: Forward) -> Json:
    group = _target_group(call)
    for change in call.params.get("SecurityGroupRules", []):
        rule = _rule_by_id(group.ingress_rules + group.egress_rules, change["SecurityGroupRuleId"])
        wanted, kind = change["SecurityGroupRule"], _permission_of(rule).peer_kind
        field = _PEER_KINDS[kind][1]
        if field not in wanted:
            raise AwsError("InvalidParameterValue", f"Invalid rule type for '{rule.id}': it must keep a {field}.")
        permission = _parse_permission(wanted, kind, wanted[field])
        _check_description(permission, wanted.get("Description"))
        others = [_permission_of(other) for other in _rules(group, rule.is_egress) if other is not rule]
        _check_rules(call, others, [permission])
        _write_rule(rule, permission, wanted.get("Description"))
    return {"Return": True}


@mend("DescribeSecurityGroupRules")
def describe_rules(call: Call, forward: Forward) -> Json:
    groups = call.ec2.describe_security_groups()
    rules = [rule for group in groups for rule in group.ingress_rules + group.egress_rules]
    if rule_ids := call.params.get("SecurityGroupRuleIds"):
        rules = [_rule_by_id(rules, rule_id) for rule_id in rule_ids]
    return {"SecurityGroupRules": [_flat_view(rule) for rule in rules if rule.matches_filters(call.filters)]}
