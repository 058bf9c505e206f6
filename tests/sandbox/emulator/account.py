"""A small network in the emulator, and short ways to build EKS resources in it."""

import ipaddress
from contextlib import contextmanager
from functools import cache

import pytest
from botocore.exceptions import ClientError


@contextmanager
def refused(code, text=""):
    with pytest.raises(ClientError) as caught:
        yield
    error = caught.value.response["Error"]
    assert error["Code"] == code, error
    assert text in error["Message"]


@cache
def client(emulator, service, region="us-west-2"):
    return emulator.client(service, region)


def tags_of(resource):
    return {tag["Key"]: tag["Value"] for tag in resource["Tags"]}


class Account:
    def __init__(self, emulator, region="us-west-2", partition="aws"):
        self.partition = partition
        self.ec2, self.eks = client(emulator, "ec2", region), client(emulator, "eks", region)
        vpc = self.ec2.create_vpc(CidrBlock="10.0.0.0/16", AmazonProvidedIpv6CidrBlock=True)["Vpc"]
        self.vpc_id = vpc["VpcId"]
        blocks = ipaddress.ip_network(vpc["Ipv6CidrBlockAssociationSet"][0]["Ipv6CidrBlock"]).subnets(new_prefix=64)
        self.subnet_ids = [
            self.subnet(index, AvailabilityZone=region + zone, Ipv6CidrBlock=str(next(blocks)))
            for index, zone in enumerate("ab")
        ]

    def role(self, name):
        return f"arn:{self.partition}:iam::123456789012:role/{name}"

    def subnet(self, index, **arguments):
        subnet = self.ec2.create_subnet(VpcId=self.vpc_id, CidrBlock=f"10.0.{index}.0/24", **arguments)
        return subnet["Subnet"]["SubnetId"]

    def public_subnet(self):
        subnet_id = self.subnet(100)
        gateway_id = self.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        table_id = self.ec2.create_route_table(VpcId=self.vpc_id)["RouteTable"]["RouteTableId"]
        self.ec2.create_route(RouteTableId=table_id, DestinationCidrBlock="0.0.0.0/0", GatewayId=gateway_id)
        self.ec2.associate_route_table(RouteTableId=table_id, SubnetId=subnet_id)
        return subnet_id

    def security_group(self, name="nodes", description="Nodes"):
        return self.ec2.create_security_group(GroupName=name, Description=description, VpcId=self.vpc_id)["GroupId"]

    def rules(self, group_id):
        filters = [{"Name": "group-id", "Values": [group_id]}]
        return self.ec2.describe_security_group_rules(Filters=filters)["SecurityGroupRules"]

    def template(self, **data):
        template = self.ec2.create_launch_template(LaunchTemplateName="nodes", LaunchTemplateData=data)
        return {"id": template["LaunchTemplate"]["LaunchTemplateId"]}

    def instances(self):
        running = self.ec2.describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running"]}])
        return [instance for reservation in running["Reservations"] for instance in reservation["Instances"]]

    def cluster(self, vpc=None, **arguments):
        defaults = {
            "name": "prod",
            "version": "1.35",
            "roleArn": self.role("cluster"),
            "accessConfig": {"authenticationMode": "API", "bootstrapClusterCreatorAdminPermissions": False},
            "resourcesVpcConfig": {"subnetIds": self.subnet_ids} | (vpc or {}),
        }
        return self.eks.create_cluster(**defaults | arguments)["cluster"]

    def node_group(self, **arguments):
        defaults = {"nodegroupName": "general", "nodeRole": self.role("node"), "subnets": self.subnet_ids}
        return self.eks.create_nodegroup(clusterName="prod", **defaults | arguments)["nodegroup"]

    def profile(self, **arguments):
        defaults = {
            "fargateProfileName": "jobs",
            "podExecutionRoleArn": self.role("fargate"),
            "selectors": [{"namespace": "jobs"}],
        }
        return self.eks.create_fargate_profile(clusterName="prod", **defaults | arguments)["fargateProfile"]

    def addon(self, name, **arguments):
        return self.eks.create_addon(clusterName="prod", addonName=name, **arguments)["addon"]

    def access_entries(self):
        return self.eks.list_access_entries(clusterName="prod")["accessEntries"]
