"""A small stack export whose control plane cannot reach the kubelets."""

PREFIX = "urn:pulumi:dev::demo::"
SIGNATURE = {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270"}


def resource(token, name, key, **inputs):
    return {"urn": f"{PREFIX}{token}::{name}", "type": token, "custom": True, "id": key, "inputs": inputs}


def export(cluster="prod", group="nodes", pool="general", port=443, more=()):
    anywhere = {"protocol": "-1", "fromPort": 0, "toPort": 0, "cidrBlocks": ["0.0.0.0/0"]}
    admitted = {"protocol": "tcp", "fromPort": port, "toPort": port, "cidrBlocks": ["10.0.0.0/16"]}
    subnets = ["subnet-a", "subnet-b"]
    resources = [
        resource("aws:ec2/vpc:Vpc", "vpc", "vpc-1", cidrBlock="10.0.0.0/16", enableDnsHostnames=True),
        *(
            resource("aws:ec2/subnet:Subnet", key, key, vpcId="vpc-1", cidrBlock=f"10.0.{n}.0/24", availabilityZone=key)
            for n, key in enumerate(subnets)
        ),
        resource("aws:ec2/securityGroup:SecurityGroup", group, "sg-1", ingress=[admitted], egress=[anywhere]),
        resource("aws:eks/cluster:Cluster", cluster, "prod", vpcConfig={"subnetIds": subnets}),
        resource("aws:ec2/launchTemplate:LaunchTemplate", "template", "lt-1", vpcSecurityGroupIds=["sg-1"]),
        resource(
            "aws:eks/nodeGroup:NodeGroup",
            pool,
            "ng",
            clusterName="prod",
            subnetIds=subnets,
            launchTemplate={"id": "lt-1"},
        ),
    ]
    return {"version": 3, "deployment": {"manifest": {}, "resources": [*resources, *more]}}
