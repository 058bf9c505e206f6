"""Egress and routes on IPv6 clusters."""

from tests.checks.builder import Out
from tests.checks.cases import BETWEEN_POOLS, case


@case("ipv6-egress", *BETWEEN_POOLS, ipv6=True)
def test_no_ipv6_egress(eks):
    eks.drop(eks.out6)


@case("ipv6-egress", ipv6=True)
def test_ipv6_egress_only_within_the_vpc(eks):
    eks.out6.inputs["cidrIpv6"] = eks.range6


@case("ipv6-egress", ipv6=True)
def test_no_ipv6_route(eks):
    eks.drop(eks.route6)


@case("ipv6-egress", ipv6=True)
def test_api_admits_only_ipv4(eks):
    eks.drop(eks.to_api)
    eks.rule(eks.api.id, "10.0.0.0/16", 443)


@case(ipv6=True)
def test_ipv6_ranges_that_are_not_allocated_yet(eks):
    eks.drop(eks.to_api, eks.to_self)
    eks.rule(eks.api.id, eks.range6, 443)
    for subnet in eks.private:
        eks.rule(eks.nodes.id, Out(subnet, subnet.inputs["ipv6CidrBlock"].value))


@case(ipv6=True)
def test_no_internet_in_either_family(eks):
    eks.isolate()
    eks.drop(eks.route6)


@case("ipv6-egress", ipv6=True)
def test_dns64_without_nat64(eks):
    eks.private[0].inputs["enableDns64"] = True


@case(ipv6=True)
def test_dns64_with_nat64(eks):
    eks.private[0].inputs["enableDns64"] = True
    eks.add(
        "ec2.Route", "64", routeTableId=eks.table.id, destinationIpv6CidrBlock="64:ff9b::/96", natGatewayId=eks.nat.id
    )
