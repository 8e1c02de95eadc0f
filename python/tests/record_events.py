"""Records the cases on its standard input, and prints what came of each event, for test/python/agreement.test.ts."""

import dataclasses
import json
import sys

from agent_telltale import HealthMonitor


def set_fields(fields):
    return {name: value for name, value in fields if value is not None}


def results_of(runs, config):
    monitor = HealthMonitor(logger=None, auto_tick=False, **config)
    return [dataclasses.asdict(monitor.record(event), dict_factory=set_fields) for events in runs for event in events]


json.dump([results_of(**case) for case in json.load(sys.stdin.buffer)], sys.stdout)
