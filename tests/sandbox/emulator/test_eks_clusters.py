import pytest

from tests.sandbox.emulator.account import Account, client, refused, tags_of

pytestmark = pytest.mark.engine
INVALID = "InvalidParameterException"


def auto_mode(account, enabled=True):
    pools = {"nodePools": ["system"], "nodeRoleArn": account.role("auto")} if enabled else {}
    return {
        "computeConfig": {"enabled": enabled, **pools},
        "storageConfig": {"blockStorage": {"enabled": enabled}},
        "kubernetesNetworkConfig": {"elasticLoadBalancing": {"enabled": enabled}},
    }


def test_an_elastic_ip_may_be_allow_listed(account):
    cidrs = [f"{account.ec2.allocate_address()['PublicIp']}/32"]
    assert account.cluster(vpc={"publicAccessCidrs": cidrs})["resourcesVpcConfig"]["publicAccessCidrs"] == cidrs


def test_bad_clusters_are_refused_and_leave_nothing(account):
    ipv6 = {"kubernetesNetworkConfig": {"ipFamily": "ipv6"}}
    for arguments, text in [
        ({"name": "-prod"}, "must match"),
        ({"name": "x" * 101}, "limit of 100"),
        ({"version": "1.31"}, "unsupported Kubernetes version"),
        ({"vpc": {"subnetIds": account.subnet_ids[:1]}}, "two different AZs"),
        ({"vpc": {"endpointPublicAccess": False}}, "cannot both be false"),
        ({"vpc": {"publicAccessCidrs": ["203.0.113.0/24"]}}, "not allowed"),
        ({"vpc": {"publicAccessCidrs": ["10.0.0.0/8"]}}, "not allowed"),
        ({"vpc": {"publicAccessCidrs": ["2600:1f14::/56"]}}, "Only an IPv6 cluster"),
        ({"vpc": {"subnetIds": [*account.subnet_ids, account.subnet(9)]}, **ipv6}, "no IPv6 CIDR"),
        ({"kubernetesNetworkConfig": {"serviceIpv4Cidr": "10.0.0.0/20"}}, "overlaps"),
        ({"kubernetesNetworkConfig": {"ipFamily": "ipv6", "serviceIpv4Cidr": "10.1.0.0/16"}}, "cannot have"),
        ({"kubernetesNetworkConfig": {"ipFamily": "dual"}}, "is not one of"),
        ({"computeConfig": {"enabled": True}}, "all on or all off"),
        (auto_mode(account) | {"bootstrapSelfManagedAddons": True}, "bootstrapSelfManagedAddons"),
        (auto_mode(account) | {"accessConfig": {}}, "authentication mode"),
    ]:
        with refused(INVALID, text):
            account.cluster(**arguments)
    assert account.eks.list_clusters()["clusters"] == []
    assert account.ec2.describe_network_interfaces()["NetworkInterfaces"] == []


def test_a_banned_zone_is_refused(emulator):
    account = Account(emulator, "us-east-1")
    with refused("UnsupportedAvailabilityZoneException", "use1-az3"):
        account.cluster(vpc={"subnetIds": [account.subnet_ids[0], account.subnet(9, AvailabilityZoneId="use1-az3")]})


@pytest.mark.parametrize(("family", "internet"), [("ipv4", {"0.0.0.0/0"}), ("ipv6", {"0.0.0.0/0", "::/0"})])
def test_the_primary_group_has_eks_rules_and_tags_and_an_update_restores_them(account, family, internet):
    extra = account.security_group()
    cluster = account.cluster(vpc={"securityGroupIds": [extra]}, kubernetesNetworkConfig={"ipFamily": family})
    primary = cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]
    assert f"service{family.title()}Cidr" in cluster["kubernetesNetworkConfig"]
    ingress = [rule["SecurityGroupRuleId"] for rule in account.rules(primary) if not rule["IsEgress"]]
    account.ec2.revoke_security_group_ingress(GroupId=primary, SecurityGroupRuleIds=ingress)
    account.eks.update_cluster_version(name="prod", version="1.36")

    assert {
        (
            rule["IsEgress"],
            rule["IpProtocol"],
            rule.get("CidrIpv4") or rule.get("CidrIpv6") or rule["ReferencedGroupInfo"]["GroupId"],
        )
        for rule in account.rules(primary)
    } == {(False, "-1", primary)} | {(True, "-1", peer) for peer in {primary} | internet}
    owned = [{"Name": "tag:kubernetes.io/cluster/prod", "Values": ["owned"]}]
    [group] = account.ec2.describe_security_groups(Filters=owned)["SecurityGroups"]
    assert (group["GroupId"], tags_of(group)["aws:eks:cluster-name"]) == (primary, "prod")
    interfaces = account.ec2.describe_network_interfaces()["NetworkInterfaces"]
    assert [{group["GroupId"] for group in interface["Groups"]} for interface in interfaces] == [{primary, extra}] * 2


def test_versions_and_authentication_modes_move_one_step_forward(account):
    account.cluster(accessConfig={})
    for version in ("1.34", "1.35", "1.37"):
        with refused(INVALID, "minor version"):
            account.eks.update_cluster_version(name="prod", version=version)
    with refused("InvalidRequestException", "authentication mode"):
        account.access_entries()
    with refused(INVALID, "from CONFIG_MAP to API"):
        account.eks.update_cluster_config(name="prod", accessConfig={"authenticationMode": "API"})
    account.node_group()
    update = account.eks.update_cluster_config(name="prod", accessConfig={"authenticationMode": "API_AND_CONFIG_MAP"})
    assert account.eks.describe_update(name="prod", updateId=update["update"]["id"])["update"]["status"] == "Successful"
    creator, node = account.access_entries()
    assert ("/aws-reserved/" in creator, node) == (True, account.role("node"))
    with refused(INVALID, "to CONFIG_MAP"):
        account.eks.update_cluster_config(name="prod", accessConfig={"authenticationMode": "CONFIG_MAP"})


def test_logging_makes_the_log_group_first(emulator, account):
    account.cluster(logging={"clusterLogging": [{"types": ["audit"], "enabled": True}]})
    with refused("ResourceAlreadyExistsException"):
        client(emulator, "logs").create_log_group(logGroupName="/aws/eks/prod/cluster")


def test_deletion_waits_for_protection_node_groups_and_profiles(account):
    primary = account.cluster(deletionProtection=True)["resourcesVpcConfig"]["clusterSecurityGroupId"]
    account.node_group()
    account.profile()
    with refused("InvalidRequestException", "deletion protection"):
        account.eks.delete_cluster(name="prod")
    account.eks.update_cluster_config(name="prod", deletionProtection=False)
    with refused("ResourceInUseException", "nodegroups"):
        account.eks.delete_cluster(name="prod")
    account.eks.delete_nodegroup(clusterName="prod", nodegroupName="general")
    with refused("ResourceInUseException", "Fargate"):
        account.eks.delete_cluster(name="prod")
    account.eks.delete_fargate_profile(clusterName="prod", fargateProfileName="jobs")
    assert account.access_entries() == []
    account.eks.delete_cluster(name="prod")
    assert account.rules(primary) == account.ec2.describe_network_interfaces()["NetworkInterfaces"] == []


def test_eks_makes_and_removes_its_own_access_entries(account):
    account.cluster(**auto_mode(account))
    account.node_group(nodegroupName="a")
    account.node_group(nodegroupName="b")
    account.eks.delete_nodegroup(clusterName="prod", nodegroupName="a")
    for role in ("auto", "node"):
        with refused("ResourceInUseException"):
            account.eks.create_access_entry(clusterName="prod", principalArn=account.role(role))
    account.eks.update_cluster_config(name="prod", **auto_mode(account, enabled=False))
    assert account.access_entries() == [account.role("node")]


def test_access_policies_and_tags_on_an_entry(account):
    account.cluster()
    with refused(INVALID, "IAM role or user"):
        account.eks.create_access_entry(clusterName="prod", principalArn="arn:aws:sts::123456789012:assumed-role/a/b")
    entry = {"clusterName": "prod", "principalArn": account.role("teams/dev")}
    arn = account.eks.create_access_entry(**entry, tags={"a": "1"})["accessEntry"]["accessEntryArn"]
    account.eks.tag_resource(resourceArn=arn, tags={"team/owner": "2"})
    account.eks.untag_resource(resourceArn=arn, tagKeys=["a"])
    assert account.eks.describe_access_entry(**entry)["accessEntry"]["tags"] == {"team/owner": "2"}
    view, scope = (
        "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
        {"type": "namespace", "namespaces": ["a"]},
    )
    account.eks.associate_access_policy(**entry, policyArn=view, accessScope=scope)
    assert account.eks.list_associated_access_policies(**entry)["associatedAccessPolicies"][0]["accessScope"] == scope
    account.eks.disassociate_access_policy(**entry, policyArn=view)
    assert account.eks.list_associated_access_policies(**entry)["associatedAccessPolicies"] == []


def test_cluster_versions_are_filtered(account):
    extended = account.eks.describe_cluster_versions(versionStatus="EXTENDED_SUPPORT")["clusterVersions"]
    assert [version["clusterVersion"] for version in extended] == ["1.34", "1.33", "1.32"]
    assert len(account.eks.describe_cluster_versions(defaultOnly=True)["clusterVersions"]) == 1
