"""Checks yield findings, each with an optional change."""

from .survey import Finding, Survey
from .table import SEVERITIES, chores, findings

__all__ = ["SEVERITIES", "Finding", "Survey", "chores", "findings"]
