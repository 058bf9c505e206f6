"""Groups, routes, ACLs and endpoints, written in the many ways that programs write them."""

from pulumi_safe_eks.readers.records import UNKNOWN
from tests.checks.builder import ALL, Out, tcp
from tests.checks.cases import API, AWS, BETWEEN_POOLS, KUBELETS, case

ANYWHERE = ALL | {"cidrBlocks": ["0.0.0.0/0"]}
INSIDE = ALL | {"cidrBlock": "10.0.0.0/16"}


@case()
def test_the_base_is_healthy(eks):
    pass


@case(ipv6=True)
def test_the_ipv6_base_is_healthy(eks):
    pass


@case(API)
def test_api_closed(eks):
    eks.drop(eks.to_api)


@case(KUBELETS)
def test_kubelets_closed(eks):
    eks.drop(eks.from_api)


@case(*BETWEEN_POOLS)
def test_no_self_rule(eks):
    eks.drop(eks.to_self)


@case(API, AWS, *BETWEEN_POOLS)
def test_pulumi_removes_the_default_egress(eks):
    eks.drop(eks.out4)


@case("pods-reach-dns", warns=["pods-reach-pods"])
def test_tcp_only_between_nodes(eks):
    eks.to_self.inputs |= {"ipProtocol": "6", "fromPort": 0, "toPort": 65535}


@case()
def test_ranges_and_ports_add_up(eks):
    eks.drop(eks.to_self)
    for cidr in ("10.0.1.0/25", "10.0.1.128/25", "10.0.2.0/24"):
        eks.rule(eks.nodes.id, cidr, 1, 1024, protocol="6")
        eks.rule(eks.nodes.id, cidr, 1025, 65535)
        eks.rule(eks.nodes.id, cidr, 1, 65535, protocol="17")


@case(API)
def test_a_range_that_misses_one_subnet(eks):
    eks.drop(eks.to_api)
    eks.rule(eks.api.id, "10.0.1.0/24", 443)


@case()
def test_inline_rules(eks):
    eks.drop(eks.from_api, eks.to_self, eks.out4)
    eks.nodes.inputs |= {
        "ingress": [ALL | {"self": True}, tcp(10250) | {"securityGroups": [eks.api.id]}],
        "egress": [ANYWHERE],
    }


@case()
def test_inline_egress_beside_standalone_ingress(eks):
    eks.drop(eks.out4)
    eks.nodes.inputs["egress"] = [ANYWHERE]


@case()
def test_classic_rule_from_the_primary_group(eks):
    eks.drop(eks.from_api)
    eks.add(
        "ec2.SecurityGroupRule",
        "r",
        type="ingress",
        securityGroupId=eks.nodes.id,
        sourceSecurityGroupId=eks.primary,
        **tcp(1025, 65535),
    )


def through_prefix_list(eks, cidr):
    eks.drop(eks.to_api)
    entries = eks.add(
        "ec2.ManagedPrefixList", "list", addressFamily="IPv4", maxEntries=2, entries=[{"cidr": "10.0.1.0/24"}]
    )
    eks.add("ec2.ManagedPrefixListEntry", "entry", prefixListId=entries.id, cidr=cidr)
    eks.add("vpc.SecurityGroupIngressRule", "r", securityGroupId=eks.api.id, prefixListId=entries.id, ipProtocol="-1")
    return entries


@case()
def test_prefix_list(eks):
    through_prefix_list(eks, "10.0.2.0/24")


@case(API)
def test_prefix_list_without_the_nodes(eks):
    through_prefix_list(eks, "10.9.0.0/24")


@case("rule-conflicts")
def test_a_prefix_list_weighs_its_greatest_size(eks):
    through_prefix_list(eks, "10.0.2.0/24").inputs["maxEntries"] = 61


@case(API, "rule-conflicts")
def test_an_empty_prefix_list_admits_nothing_and_weighs_the_same(eks):
    empty = eks.add("ec2.ManagedPrefixList", "empty", addressFamily="IPv4", maxEntries=100)
    del eks.to_api.inputs["referencedSecurityGroupId"]
    eks.to_api.inputs["prefixListId"] = empty.id


@case(unverified=[API])
def test_someone_elses_prefix_list(eks):
    eks.drop(eks.to_api)
    eks.add("vpc.SecurityGroupIngressRule", "r", securityGroupId=eks.api.id, prefixListId="pl-1", ipProtocol="-1")


@case(unverified=[API])
def test_a_rule_for_a_group_that_cannot_be_traced(eks):
    eks.to_api.inputs["securityGroupId"] = UNKNOWN


@case()
def test_the_default_group(eks):
    default = eks.vpc.output("defaultSecurityGroupId", "sg-default")
    eks.template.inputs["vpcSecurityGroupIds"] = eks.cluster.inputs["vpcConfig"]["securityGroupIds"] = [default]


@case(API, AWS, KUBELETS, *BETWEEN_POOLS)
def test_an_adopted_default_group_loses_its_rules(eks):
    eks.template.inputs["vpcSecurityGroupIds"] = [eks.vpc.output("defaultSecurityGroupId", "sg-default")]
    eks.add("ec2.DefaultSecurityGroup", "default", vpcId=eks.vpc.id)


@case(API)
def test_groups_on_the_network_interface(eks):
    eks.template.inputs["networkInterfaces"] = [
        {"securityGroups": tuple(eks.template.inputs.pop("vpcSecurityGroupIds"))}
    ]
    eks.drop(eks.to_api)


@case()
def test_a_template_without_groups_gets_the_primary(eks):
    del eks.template.inputs["vpcSecurityGroupIds"]
    eks.drop(eks.to_api, eks.from_api, eks.to_self)


@case(*BETWEEN_POOLS)
def test_fargate_not_joined(eks):
    eks.fargate("apps", join=False)


@case(unverified=None)
def test_an_existing_vpc_and_group_prove_nothing(eks):
    eks.drop(eks.vpc, eks.route4, *eks.private, *eks.associations)
    eks.pool.inputs["subnetIds"] = eks.cluster.inputs["vpcConfig"]["subnetIds"] = ["subnet-1", "subnet-2"]
    eks.template.inputs["vpcSecurityGroupIds"] = ["sg-1"]
    eks.rule(eks.api.id, "sg-1", 443)


@case(KUBELETS, unverified=None)
def test_our_own_groups_still_block_in_an_existing_vpc(eks):
    eks.pool.inputs["subnetIds"] = eks.cluster.inputs["vpcConfig"]["subnetIds"] = ["subnet-1", "subnet-2"]
    eks.drop(eks.from_api)


@case(API)
def test_dns_hostnames_are_off_by_default(eks):
    del eks.vpc.inputs["enableDnsHostnames"]


def public_only(eks, *cidrs):
    eks.cluster.inputs["vpcConfig"] |= {
        "endpointPrivateAccess": False,
        "endpointPublicAccess": True,
        "publicAccessCidrs": list(cidrs),
    }


@case(API)
def test_allow_list_without_the_nat_address(eks):
    public_only(eks, "12.0.0.0/8")


@case()
def test_allow_list_with_the_nat_address(eks):
    public_only(eks, "12.0.0.0/8", eks.nat_address)


@case(API)
def test_allow_list_and_a_regional_nat_gateway(eks):
    public_only(eks, "12.0.0.0/8")
    eks.nat.inputs = {"availabilityMode": "regional", "vpcId": eks.vpc.id}
    eks.nat.output("regionalNatGatewayAddresses", [{"publicIp": "52.1.2.3"}])


@case(modes=["up"])
def test_a_regional_nat_gateway_that_is_listed(eks):
    public_only(eks, "52.1.2.3/32")
    eks.nat.inputs = {"availabilityMode": "regional", "vpcId": eks.vpc.id}
    eks.nat.output("regionalNatGatewayAddresses", [{"publicIp": "52.1.2.3"}])


@case(unverified=[AWS])
def test_auto_mode_may_keep_to_the_private_subnets(eks):
    eks.drop(eks.pool, eks.coredns)
    eks.cluster.inputs["vpcConfig"]["subnetIds"] = [*eks.private_ids, eks.public.id]
    eks.cluster.inputs["computeConfig"] = {"enabled": True, "nodePools": ["system"], "nodeRoleArn": eks.node_role.arn}


@case(unverified=[API])
def test_an_allow_list_that_is_not_known(eks):
    public_only(eks, UNKNOWN)


@case(unverified=["fargate-subnets", AWS], modes=["preview"])
def test_an_apply_may_pick_the_private_subnets(eks):
    eks.fargate("apps").inputs["subnetIds"] = (*eks.private_ids, eks.public.id)


@case(AWS)
def test_subnet_ids_taken_from_their_associations(eks):
    eks.pool.inputs["subnetIds"] = [Out(link, link.inputs["subnetId"].value) for link in eks.associations[1:]]
    eks.drop(eks.route4)


@case(AWS)
def test_subnet_ids_read_back_from_the_cluster(eks):
    eks.drop(eks.route4)
    eks.pool.inputs["subnetIds"] = Out(eks.cluster, [subnet.raw_id for subnet in eks.private])


@case(AWS)
def test_the_vpcs_id_read_back_from_the_cluster(eks):
    for endpoint in eks.isolate(("ecr.dkr", "ec2")):
        endpoint.inputs["vpcId"] = Out(eks.cluster, eks.vpc.raw_id)


@case(KUBELETS)
def test_a_groups_id_read_back_from_its_rule(eks):
    eks.drop(eks.from_api)
    eks.template.inputs["vpcSecurityGroupIds"] = [Out(eks.to_self, eks.nodes.raw_id)]


@case(unverified=None, modes=["preview"])
def test_a_rule_between_two_groups_may_stand_for_either(eks):
    eks.template.inputs["vpcSecurityGroupIds"] = [Out(eks.to_api, eks.nodes.raw_id)]


@case(unverified=[AWS])
def test_inline_routes_to_two_kinds_of_gateway(eks):
    eks.drop(eks.route4)
    eks.table.inputs["routes"] = [
        {"cidrBlock": "0.0.0.0/0", "gatewayId": eks.add("ec2.VpnGateway", "vpn").id},
        {"cidrBlock": "8.8.8.0/24", "gatewayId": eks.gateway.id},
    ]


@case(unverified=[API])
def test_allow_list_and_someone_elses_address(eks):
    public_only(eks, "12.0.0.0/8")
    eks.nat.inputs["allocationId"] = "eipalloc-1"


@case(API)
def test_public_only_without_internet(eks):
    public_only(eks)
    eks.isolate()


@case(AWS)
def test_no_default_route(eks):
    eks.drop(eks.route4)


@case(AWS)
def test_nat_in_a_private_subnet(eks):
    eks.nat.inputs["subnetId"] = eks.private[0].id


@case(AWS)
def test_private_nat(eks):
    eks.nat.inputs["connectivityType"] = "private"


@case(AWS)
def test_a_gateway_that_is_not_attached(eks):
    del eks.gateway.inputs["vpcId"]


@case(AWS)
def test_a_subnet_left_on_the_main_table(eks):
    eks.drop(eks.associations[2])


@case()
def test_a_route_on_the_main_table(eks):
    eks.drop(*eks.associations[1:])
    eks.route4.inputs["routeTableId"] = eks.vpc.output("mainRouteTableId", "rtb-main")


@case()
def test_another_table_made_main(eks):
    eks.drop(*eks.associations[1:])
    eks.add("ec2.MainRouteTableAssociation", "main", vpcId=eks.vpc.id, routeTableId=eks.table.id)


@case(unverified=[AWS])
def test_transit_gateway(eks):
    del eks.route4.inputs["natGatewayId"]
    eks.route4.inputs["transitGatewayId"] = "tgw-1"


@case(AWS, "cluster-subnets")
def test_public_subnet_without_addresses(eks):
    eks.pool.inputs["subnetIds"] = [eks.public.id]


@case()
def test_public_subnet_with_addresses(eks):
    eks.pool.inputs["subnetIds"] = [eks.public.id]
    eks.public.inputs["mapPublicIpOnLaunch"] = True


@case()
def test_endpoints_and_narrow_egress(eks):
    eks.isolate()
    eks.out4.inputs["cidrIpv4"] = "10.0.0.0/16"
    eks.add(
        "vpc.SecurityGroupEgressRule",
        "s3",
        securityGroupId=eks.nodes.id,
        ipProtocol="-1",
        prefixListId=eks.s3.output("prefixListId", "pl-s3"),
    )


@case(AWS)
def test_s3_is_outside_the_vpcs_range(eks):
    eks.isolate()
    eks.out4.inputs["cidrIpv4"] = "10.0.0.0/16"


@case(AWS)
def test_s3_gateway_on_another_table(eks):
    eks.isolate()
    eks.s3.inputs["routeTableIds"] = [eks.public_table.id]


@case(AWS)
def test_endpoint_without_private_dns(eks):
    del eks.isolate()[0].inputs["privateDnsEnabled"]


@case(AWS)
def test_a_closed_endpoint_wins_over_nat(eks):
    del eks.isolate()[0].inputs["securityGroupIds"]
    eks.resources.append(eks.route4)


@case(AWS)
def test_irsa_needs_sts(eks):
    eks.isolate()
    eks.cni.inputs["serviceAccountRoleArn"] = eks.irsa_role("cni", "AmazonEKS_CNI_Policy").arn


@case()
def test_acl_with_room_for_replies(eks):
    eks.acl([*eks.private, eks.public], [INSIDE, tcp(3389) | {"action": "deny"}, tcp(1024, 65535)], [INSIDE, tcp(443)])


@case(AWS)
def test_acl_that_drops_replies(eks):
    eks.acl(eks.private, [INSIDE, tcp(443)], [ALL])


@case(AWS)
def test_acl_on_the_nat_subnet(eks):
    eks.acl([eks.public], [ALL], [INSIDE])


@case(KUBELETS, "metrics-reach-kubelets", warns=["pods-reach-pods"])
def test_the_lower_number_wins(eks):
    eks.acl(eks.private, [tcp(10250) | {"action": "deny"}, ALL], [ALL])


@case()
def test_a_later_deny_does_nothing(eks):
    eks.acl(eks.private, [ALL, ALL | {"action": "deny"}], [ALL])


@case(API, AWS, KUBELETS, *BETWEEN_POOLS)
def test_an_adopted_default_acl_loses_its_rules(eks):
    eks.add("ec2.DefaultNetworkAcl", "default", defaultNetworkAclId=eks.vpc.output("defaultNetworkAclId", "acl-0"))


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


@case("rule-conflicts")
def test_the_same_rule_in_two_styles(eks):
    eks.add("ec2.SecurityGroupRule", "again", type="ingress", securityGroupId=eks.nodes.id, **ALL, self=True)


@case("rule-conflicts")
def test_a_rule_that_eks_makes(eks):
    eks.rule(eks.primary, eks.primary)


@case("rule-conflicts")
def test_over_quota(eks):
    for port in range(2000, 2059):
        eks.rule(eks.nodes.id, "10.1.0.0/16", port)


@case()
def test_the_quota_is_for_each_family(eks):
    for port in range(2000, 2058):
        eks.rule(eks.nodes.id, "10.1.0.0/16", port)
        eks.rule(eks.nodes.id, "2600::/32", port)


@case("cluster-subnets")
def test_one_zone(eks):
    eks.private[1].inputs["availabilityZone"] = "us-west-2a"


@case("cluster-subnets")
def test_banned_zone(eks):
    eks.private[1].inputs["availabilityZoneId"] = "use1-az3"


@case("cluster-subnets", ipv6=True)
def test_no_ipv6_address_on_creation(eks):
    del eks.private[1].inputs["assignIpv6AddressOnCreation"]


@case("fargate-subnets", AWS)
def test_fargate_in_a_public_subnet(eks):
    eks.fargate("apps").inputs["subnetIds"].append(eks.public.id)


@case("one-cluster-tag")
def test_the_primary_group_beside_a_tagged_one(eks):
    eks.template.inputs["vpcSecurityGroupIds"].append(eks.primary)


@case("one-cluster-tag")
def test_two_groups_and_no_tag_for_this_cluster(eks):
    eks.nodes.inputs["tags"] = {"kubernetes.io/cluster/other": "owned"}
    eks.template.inputs["vpcSecurityGroupIds"].append(eks.group("extra").id)


@case()
def test_the_tag_as_a_resource(eks):
    del eks.nodes.inputs["tags"]
    eks.template.inputs["vpcSecurityGroupIds"].append(eks.group("extra").id)
    eks.add("ec2.Tag", "tag", resourceId=eks.nodes.id, key="kubernetes.io/cluster/demo", value="owned")
