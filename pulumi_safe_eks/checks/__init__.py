"""Topology in, findings out."""

from .check import Check
from .findings import Finding, Level
from .registry import CHECKS
from .run import run_checks
from .settings import Settings, SettingsError, Waiver, parse_settings

__all__ = ["CHECKS", "Check", "Finding", "Level", "Settings", "SettingsError", "Waiver", "parse_settings", "run_checks"]
