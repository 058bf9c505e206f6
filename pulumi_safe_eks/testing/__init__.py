"""Runs a Pulumi program in plain pytest, with no engine and no AWS, and checks what it registered."""

from .program import run_program
from .stack import MockedResource, MockedStack

__all__ = ["MockedResource", "MockedStack", "run_program"]
