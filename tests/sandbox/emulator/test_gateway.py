import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from botocore.exceptions import ClientError

from sandbox.emulator import Emulator
from tests.sandbox.emulator.account import Account, client, refused

pytestmark = pytest.mark.engine
ROOT = Path(__file__).parents[3]
PARTITIONS = [("us-west-2", "aws"), ("us-gov-west-1", "aws-us-gov"), ("cn-north-1", "aws-cn")]


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, capture_output=True, text=True, timeout=60)


def test_the_helper_imports_neither_moto_nor_boto3():
    assert python("-c", "import sys, sandbox.emulator; print({'moto', 'boto3'} & set(sys.modules))").stdout == "set()\n"


def test_a_kubernetes_endpoint_must_be_loopback():
    result = python("-m", "sandbox.emulator", "--kubernetes-endpoint", "https://cluster.invalid")
    assert (result.returncode, result.stdout) == (2, "")
    assert "not a loopback URL" in result.stderr


@pytest.mark.parametrize(("region", "partition"), PARTITIONS)
def test_each_partition_has_its_own_caller_policies_and_arns(emulator, region, partition):
    iam = client(emulator, "iam", region)
    session = client(emulator, "sts", region).get_caller_identity()["Arn"]
    assert session.startswith(f"arn:{partition}:sts::123456789012:assumed-role/")
    role = iam.get_role(RoleName=session.split("/")[1])["Role"]
    assert role["Arn"].startswith(f"arn:{partition}:iam::123456789012:role/aws-reserved/sso.amazonaws.com/")
    iam.attach_role_policy(RoleName=role["RoleName"], PolicyArn=f"arn:{partition}:iam::aws:policy/AmazonEKS_CNI_Policy")

    account = Account(emulator, region, partition)
    cluster = account.cluster(accessConfig={"authenticationMode": "API"})
    assert cluster["arn"] == f"arn:{partition}:eks:{region}:123456789012:cluster/prod"
    assert cluster["endpoint"].startswith("https://127.0.0.1:")
    assert account.access_entries() == [role["Arn"]]
    subnets = account.ec2.describe_subnets(SubnetIds=account.subnet_ids)["Subnets"]
    assert all(subnet["SubnetArn"].startswith(f"arn:{partition}:") for subnet in subnets)


def test_another_key_is_another_role_and_assumed_roles_stay_themselves(emulator):
    sts = client(emulator, "sts")
    assert (
        emulator.client("sts", access_key_id="colleague").get_caller_identity()["Arn"]
        != sts.get_caller_identity()["Arn"]
    )
    assumed = sts.assume_role(RoleArn="arn:aws:iam::123456789012:role/ci", RoleSessionName="build")
    identity = emulator.client("sts", access_key_id=assumed["Credentials"]["AccessKeyId"]).get_caller_identity()
    assert identity["Arn"] == "arn:aws:sts::123456789012:assumed-role/ci/build"


def test_calls_are_logged_in_order_with_their_outcome(emulator):
    hooks = Emulator(emulator.url)
    client(emulator, "sts").get_caller_identity()
    hooks.clear_calls()
    client(emulator, "ec2").create_vpc(CidrBlock="10.0.0.0/16")
    with refused("ResourceNotFoundException"):
        client(emulator, "eks").describe_cluster(name="absent")
    assert hooks.calls() == [
        ("ec2", "CreateVpc", "us-west-2", {"CidrBlock": "10.0.0.0/16"}, None),
        ("eks", "DescribeCluster", "us-west-2", {"name": "absent"}, "ResourceNotFoundException"),
    ]


@pytest.mark.parametrize(
    ("service", "method", "denied", "throttled"),
    [
        ("ec2", "describe_vpcs", "UnauthorizedOperation", "RequestLimitExceeded"),
        ("eks", "list_clusters", "AccessDeniedException", "TooManyRequestsException"),
        ("iam", "list_roles", "AccessDenied", "Throttling"),
        ("logs", "describe_log_groups", "AccessDeniedException", "ThrottlingException"),
    ],
)
def test_faults_use_each_services_own_errors(emulator, service, method, denied, throttled):
    call = getattr(client(emulator, service), method)
    emulator.throttle(f"{service}:*", times=2)
    for _ in range(2):
        with refused(throttled):
            call()
    call()
    emulator.deny(f"{service}:*")
    with refused(denied, f"not authorized to perform: {service}:"):
        call()
    emulator.clear_faults()
    call()


def test_a_small_page_size_splits_listings_and_loses_nothing(emulator, account):
    account.cluster()
    for name in "abc":
        account.node_group(nodegroupName=name)
        client(emulator, "iam").create_role(RoleName=name, AssumeRolePolicyDocument="{}")
    for service, method, key, arguments in [
        ("ec2", "describe_subnets", "Subnets", {}),
        ("ec2", "describe_instances", "Reservations", {}),
        ("ec2", "describe_security_group_rules", "SecurityGroupRules", {}),
        ("ec2", "describe_launch_templates", "LaunchTemplates", {}),
        ("eks", "list_nodegroups", "nodegroups", {"clusterName": "prod"}),
        ("iam", "list_roles", "Roles", {}),
        ("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups", {}),
        ("autoscaling", "describe_tags", "Tags", {}),
    ]:
        emulator.set_page_size(None)
        whole = getattr(client(emulator, service), method)(**arguments)[key]
        emulator.set_page_size(2)
        pages = [page[key] for page in client(emulator, service).get_paginator(method).paginate(**arguments)]
        assert len(pages[0]) == 2 < len(whole), method
        assert [item for page in pages for item in page] == whole, method


def test_of_many_parallel_twins_exactly_one_is_created(account):
    def create(index):
        try:
            return account.security_group(f"group-{index % 8}")
        except ClientError as error:
            return error.response["Error"]["Code"]

    with ThreadPoolExecutor(40) as pool:
        results = list(pool.map(create, range(80)))
    assert results.count("InvalidGroup.Duplicate") == 72
    assert len({result for result in results if result.startswith("sg-")}) == 8


def test_reserved_and_malformed_tags_are_refused(emulator, account):
    with refused("InvalidParameterValue", "reserved"):
        account.ec2.create_tags(Resources=[account.vpc_id], Tags=[{"Key": "aws:team", "Value": "a"}])
    with refused("InvalidParameterValue", "reserved"):
        account.template(TagSpecifications=[{"ResourceType": "instance", "Tags": [{"Key": "aws:team", "Value": "a"}]}])
    with refused("InvalidParameterException", "reserved"):
        account.cluster(tags={"team": "AWS:a"})
    comma = [{"Key": "team", "Value": "a,b"}]
    account.ec2.create_tags(Resources=[account.vpc_id], Tags=comma)
    with refused("ValidationError", "only letters"):
        client(emulator, "iam").create_role(RoleName="a", AssumeRolePolicyDocument="{}", Tags=comma)
    with refused("InvalidParameterException", "only letters"):
        client(emulator, "logs").create_log_group(logGroupName="a", tags={"team": "a,b"})


def test_an_sdks_retry_of_a_call_that_succeeded_creates_no_twin(emulator):
    ec2 = emulator.client("ec2")

    def as_a_retry(request, **_):
        request.headers["amz-sdk-invocation-id"] = "the-same-call"

    ec2.meta.events.register("before-send", as_a_retry)
    first, retried = (ec2.create_vpc(CidrBlock="10.0.0.0/16")["Vpc"]["VpcId"] for _ in range(2))
    assert first == retried
