from ipaddress import ip_network
from itertools import combinations

from pulumi_safe_eks import SafeVpc
from pulumi_safe_eks.testing import run_program

ZONES = "aws:index/getAvailabilityZones:getAvailabilityZones"


def deploy(mocks=None, **args):
    return run_program(lambda: SafeVpc("net", **args), **(mocks or {}))


def ranges(stack):
    return {subnet.name: (subnet.inputs["cidrBlock"], subnet.inputs["ipv6CidrBlock"]) for subnet in stack.all("Subnet")}


def test_a_dual_stack_network():
    stack = deploy(ip_family="ipv6")
    assert stack.one("Vpc").inputs.items() >= {"enableDnsHostnames": True, "enableDnsSupport": True}.items()
    assert not {"ingress", "egress"} & stack.one("DefaultSecurityGroup").inputs.keys()
    assert stack.one("FlowLog").inputs["logDestination"] == stack.one("LogGroup").outputs["arn"]
    for subnet in stack.all("Subnet"):
        role = "elb" if "public" in subnet.name else "internal-elb"
        assert subnet.inputs["tags"][f"kubernetes.io/role/{role}"] == "1"
        assert subnet.inputs.items() >= {"assignIpv6AddressOnCreation": True, "enableDns64": False}.items()
    networks = [ip_network(cidr) for pair in ranges(stack).values() for cidr in pair]
    assert len(networks) == 12
    assert not any(a.version == b.version and a.overlaps(b) for a, b in combinations(networks, 2))
    for zone in "abc":
        ipv4, ipv6 = (stack.one("Route", f"net-private-us-west-2{zone}-{family}").inputs for family in ("ipv4", "ipv6"))
        assert (ipv4["destinationCidrBlock"], ipv4["natGatewayId"]) == ("0.0.0.0/0", stack.one("NatGateway").id)
        assert (ipv6["destinationIpv6CidrBlock"], ipv6["egressOnlyGatewayId"]) == (
            "::/0",
            stack.one("EgressOnlyInternetGateway").id,
        )


def test_a_new_zone_moves_no_subnet_and_gets_its_own_nat():
    before = deploy(ip_family="ipv6", cidr="10.4.0.0/22", zones=["us-west-2c", "us-west-2b"])
    after = deploy(ip_family="ipv6", cidr="10.4.0.0/22", zones=3, nat="per-zone")
    assert ranges(before).items() < ranges(after).items()
    assert {r.urn for r in before.resources} < {r.urn for r in after.resources}
    for zone in ("us-west-2a", "us-west-2c"):
        assert (
            after.one("Route", f"net-private-{zone}-ipv4").inputs["natGatewayId"]
            == after.one("NatGateway", f"net-nat-{zone}").id
        )


def test_a_zone_that_eks_bans_is_passed_over():
    zones = {
        "names": [f"us-east-1{letter}" for letter in "abcd"],
        "zoneIds": ["use1-az1", "use1-az3", "use1-az4", "use1-az6"],
    }
    stack = deploy({"region": "us-east-1", "lookups": {ZONES: zones}})
    assert {subnet.inputs["availabilityZone"][-1] for subnet in stack.all("Subnet")} == set("acd")
