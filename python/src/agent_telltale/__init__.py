"""A health monitor for AI agents. It runs Telltale's engine in this process, and needs no server."""

from ._config import load_config
from ._errors import ConfigError, GuardError
from ._monitor import HealthMonitor
from ._monitor_for import monitor_for
from ._results import Finding, RecordResult, Verdict
from ._run import Run, ToolCall

__all__ = [
    "ConfigError",
    "Finding",
    "GuardError",
    "HealthMonitor",
    "RecordResult",
    "Run",
    "ToolCall",
    "Verdict",
    "load_config",
    "monitor_for",
]
