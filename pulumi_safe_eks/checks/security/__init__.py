"""Checks that a cluster is not too open. What is plainly unsafe is mandatory; matters of taste or cost advise."""

from .control_plane import CONTROL_PLANE_CHECKS
from .nodes import NODE_CHECKS

SECURITY_CHECKS = (*CONTROL_PLANE_CHECKS, *NODE_CHECKS)
