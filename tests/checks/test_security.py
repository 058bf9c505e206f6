import base64
from functools import partial

from tests.checks import cases
from tests.checks.builder import Eks, managed, policy

case = partial(cases.case, kind="security", modes=["preview"])


@case()
def test_the_base_is_safe_though_its_egress_is_open(eks):
    pass


@case("open-endpoint")
def test_a_public_endpoint_without_a_list(eks):
    del eks.cluster.inputs["vpcConfig"]["endpointPublicAccess"]


@case("open-endpoint")
def test_two_halves_are_the_whole_internet(eks):
    eks.cluster.inputs["vpcConfig"] |= {"endpointPublicAccess": True, "publicAccessCidrs": ["0.0.0.0/1", "128.0.0.0/1"]}


@case("audit-logs", "supported-version")
def test_old_and_unaudited(eks):
    eks.cluster.inputs |= {"enabledClusterLogTypes": ["api"], "version": "1.29"}


@case("imdsv2", "imds-hop-limit")
def test_open_metadata(eks):
    eks.imds |= {"httpTokens": "optional", "httpPutResponseHopLimit": 2}


@case("imds-hop-limit", "disk-encryption")
def test_no_launch_template(eks):
    del eks.pool.inputs["launchTemplate"]


@case()
def test_the_accounts_defaults_count(eks):
    del eks.template.inputs["metadataOptions"], eks.template.inputs["blockDeviceMappings"]
    eks.add("ebs.EncryptionByDefault", "ebs")
    eks.add("ec2.InstanceMetadataDefaults", "imds", httpTokens="required", httpPutResponseHopLimit=1)


@case("node-public-ip")
def test_public_addresses(eks):
    eks.private[0].inputs["mapPublicIpOnLaunch"] = True


@case("node-ssh")
def test_remote_access(eks):
    eks.pool.inputs["remoteAccess"] = {"ec2SshKey": "key"}


@case("node-ssh")
def test_ssh_from_anywhere(eks):
    eks.rule(eks.nodes.id, "::/0", 22)


@case("open-ingress")
def test_node_ports_from_anywhere(eks):
    eks.rule(eks.nodes.id, "0.0.0.0/0", 30000, 32767)


@case("node-role-privileges")
def test_an_administrator_node(eks):
    eks.node_role.inputs["managedPolicyArns"] += managed("AdministratorAccess")


@case("node-role-privileges")
def test_a_whole_service(eks):
    eks.add("iam.RolePolicy", "s3", role="nodes", policy=policy("s3:*"))


@case("user-data-credentials")
def test_a_key_in_user_data(eks):
    eks.template.inputs["userData"] = base64.b64encode(b"export KEY=AKIA" + b"X" * 16).decode()


def test_a_key_for_disks_is_asked_for_only_on_request():
    eks, config = Eks(), {"disk-customer-key": "mandatory"}
    assert eks.verdict(kind="security", config=config) == {"disk-customer-key"}
    eks.template.inputs["blockDeviceMappings"][0]["ebs"]["kmsKeyId"] = "key"
    assert eks.verdict(kind="security", config=config) == set()


def test_matters_of_taste_only_advise():
    eks = Eks()
    eks.cluster.inputs |= {"version": "1.33", "accessConfig": None}
    eks.cluster.inputs["vpcConfig"] |= {"endpointPublicAccess": True, "publicAccessCidrs": ["12.0.0.0/24"]}
    assert eks.verdict(kind="security") == set()
    assert eks.verdict(level="warning", kind="security") == {
        *("public-endpoint", "control-plane-logs", "customer-key"),
        *("standard-support", "authentication-mode"),
    }
