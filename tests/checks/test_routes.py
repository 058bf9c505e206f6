"""Subnets, routes, the public endpoint's allow-list, VPC endpoints and ACLs."""

from pulumi_safe_eks.readers.records import UNKNOWN
from tests.checks.builder import ALL, Out, tcp
from tests.checks.cases import API, AWS, BETWEEN_POOLS, KUBELETS, case

INSIDE = ALL | {"cidrBlock": "10.0.0.0/16"}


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
