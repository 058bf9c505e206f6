"""Runs Pulumi programs with the real engine and the real Terraform AWS provider, against an emulated AWS."""

from sandbox.box import Sandbox
from sandbox.errors import SandboxError
from sandbox.results import PulumiError, Result, Step, Violation
from sandbox.stack import Stack

__all__ = ["PulumiError", "Result", "Sandbox", "SandboxError", "Stack", "Step", "Violation"]
