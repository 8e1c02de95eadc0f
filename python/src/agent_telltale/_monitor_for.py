from typing import Any

from ._monitor import HealthMonitor
from ._runtime import process_lock

MAX_AGENTS = 1000
CREATION_OPTIONS = ("url", "token", "forwarding", "logger", "auto_tick", "snapshot", "version", "environment")

_kept: dict[str, tuple[HealthMonitor, dict[str, Any]]] = {}


def monitor_for(agent: str = "default", **options: Any) -> HealthMonitor:
    """The monitor that the adapters keep for an agent's name, so that the rules that span runs see them all.

    The first call for a name creates it. Later calls can change its config keys, but not options such as `url`.
    """
    # The monitor is shared, so one call's user and tags must not become those of the next.
    options = {key: value for key, value in options.items() if key not in ("user", "tags")}
    config = {key: value for key, value in options.items() if key not in CREATION_OPTIONS}
    with process_lock():
        monitor, earlier = _kept.get(agent) or (HealthMonitor(agent, **options), config)
        if config and config != earlier:
            monitor.configure(**config)
        _kept.pop(agent, None)
        _kept[agent] = (monitor, config)
        if len(_kept) > MAX_AGENTS:
            del _kept[next(iter(_kept))]
        return monitor
