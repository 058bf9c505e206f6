"""Loads parts of the pulumi_aws SDK, whose lazy modules must not be loaded by two threads at once."""

import importlib
import threading
from types import ModuleType

SDK_LOCK = threading.RLock()


def load_aws_module(name: str) -> ModuleType:
    with SDK_LOCK:
        module = importlib.import_module("pulumi_aws" if name == "index" else f"pulumi_aws.{name}")
        getattr(module, "outputs", None)  # the first use of a name that it defines is what loads it
        return module
