"""The stand-in for pulumi-eks, against recordings of the real plugin."""

import json
import shutil

import pytest

from sandbox.plugins.properties import UNKNOWN
from tests.sandbox.recordings import PROGRAMS, eks_resources, load, record, shared

pytestmark = pytest.mark.engine

STOCK = PROGRAMS / "stock_cluster"
RECORDED = {
    "name": "demo-abcdef",
    "authentication_mode": "API",
    "node_ami_id": "ami-03cf127a",
    "node_associate_public_ip_address": False,
}


def test_a_control_plane_alone_matches_the_real_plugin(box, tmp_path):
    shutil.copy(shared("pulumi-eks/program.py"), tmp_path / "__main__.py")
    stack = box.stack(tmp_path)
    assert eks_resources(record(stack.preview, tmp_path)[0]) == eks_resources(load("pulumi-eks/preview.json"))
    assert eks_resources(record(stack.up, tmp_path)[0]) == eks_resources(load("pulumi-eks/up.json"))
    cluster = box.client("eks").describe_cluster(name="wrapped")["cluster"]
    assert stack.outputs()["primary_group"] == cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]
    stack.destroy()


def test_a_managed_group_beside_the_default_one_matches_the_real_plugin(box, tmp_path):
    expected = eks_resources(load("corpus/managed-beside-default-group.preview.json"))
    stack = box.stack(STOCK, config={"cluster": RECORDED, "managed": {}})
    assert eks_resources(record(stack.preview, tmp_path)[0]) == expected


def test_a_stock_ipv6_cluster_matches_the_real_plugin_and_answers_last(box, tmp_path):
    expected = eks_resources(load("corpus/ipv6-pulumi-eks.up.json"))
    stack = box.stack(STOCK, config={"cluster": RECORDED | {"ip_family": "ipv6"}})
    recording, result = record(stack.up, tmp_path)
    assert eks_resources(recording) == expected

    (afterwards,) = (step for step in result.steps if step.name == "afterwards")
    children = [step for step in result.steps if "eks:index:Cluster$" in step.urn and step.type.startswith("aws:")]
    assert max(step.finished for step in children) < afterwards.started
    command = json.loads(stack.outputs()["kubeconfig"])["users"][0]["user"]["exec"]
    assert command["args"][-2:] == ["--role", "arn:aws:iam::123456789012:role/admin"]
    stack.destroy()
    assert RECORDED["name"] not in box.client("eks").list_clusters()["clusters"]


def test_transforms_and_providers_reach_the_children(box, program):
    folder = program("""
        import pulumi_eks as eks

        def without_creator_admin(args):
            if args.type_ == "aws:eks/cluster:Cluster":
                args.props["accessConfig"]["bootstrapClusterCreatorAdminPermissions"] = False
                return pulumi.ResourceTransformResult(args.props, args.opts)

        provider = aws.Provider("own", region="us-west-2")
        eks.Cluster("demo", vpc_id="vpc-1", subnet_ids=["subnet-1", "subnet-2"], authentication_mode="API",
            opts=pulumi.ResourceOptions(providers=[provider], transforms=[without_creator_admin]))
    """)
    stack = box.stack(folder, config={"pulumi:disable-default-providers": ["aws"]})
    (cluster,) = (step for step in stack.preview().steps if step.type == "aws:eks/cluster:Cluster")
    assert cluster.inputs["accessConfig"]["bootstrapClusterCreatorAdminPermissions"] is False


def test_a_node_group_leaves_its_desired_size_to_the_autoscaler(box):
    cluster = {"name": "scaled", "authentication_mode": "API", "skip_default_node_group": True}
    sizes = {"min_size": 1, "desired_size": 1, "max_size": 4}
    managed = {"node_group_name": "scaled", "ignore_scaling_changes": True, "scaling_config": sizes}
    stack = box.stack(STOCK, config={"cluster": cluster, "managed": managed})
    stack.up()
    eks, group = box.client("eks"), {"clusterName": "scaled", "nodegroupName": "scaled"}
    eks.update_nodegroup_config(**group, scalingConfig={"desiredSize": 3})
    stack.set_config("managed", managed | {"scaling_config": sizes | {"max_size": 5}})
    stack.up(refresh=True)
    assert eks.describe_nodegroup(**group)["nodegroup"]["scalingConfig"] == {
        "minSize": 1,
        "desiredSize": 3,
        "maxSize": 5,
    }


def test_auto_mode_previews_although_its_node_role_is_unknown(box):
    stack = box.stack(STOCK, config={"cluster": {"auto_mode": {"enabled": True}, "authentication_mode": "API"}})
    (cluster,) = (step for step in stack.preview().steps if step.type == "aws:eks/cluster:Cluster")
    assert cluster.inputs["computeConfig"] == cluster.inputs["storageConfig"] == UNKNOWN


def test_an_input_that_the_stand_in_lacks_is_refused(box):
    result = box.stack(STOCK, config={"cluster": {"gpu": True}}).preview(check=False)
    assert not result.ok
    assert "does not implement gpu" in result.output
