"""A cluster with as many node groups as the config says. It records its own peak memory."""

import atexit
import resource
from pathlib import Path

import pulumi

from pulumi_safe_eks import SafeCluster, SafeVpc

config = pulumi.Config()
report = Path(config.require("memoryFile"))
atexit.register(lambda: report.write_text(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)))

network = SafeVpc("network")
SafeCluster(
    "prod",
    version="1.36",
    vpc_id=network.vpc_id,
    subnet_ids=network.private_subnet_ids,
    node_groups={f"group-{number}": {} for number in range(config.require_int("groups"))},
)
