"""Plays the scenarios of test/adapter-contract.ts, whose process is the model and the tool. Each line is one JSON."""

import json
import sys
import threading
from contextlib import suppress

from agent_telltale import GuardError
from frameworks import WAYS
from receiver import Receiver, Witness

lock = threading.Lock()


def exchange(**message):
    with lock:
        print(json.dumps(message), flush=True)
        return json.loads(sys.stdin.readline() or "null")


class RemoteScript:
    def ask(self, told):
        return exchange(told=told)

    def execute(self, path):
        answer = exchange(path=path)
        if "error" in answer:
            raise OSError(answer["error"])
        return answer["output"]


def play(way, prompt):
    with Receiver() as receiver:
        witness = Witness(receiver)
        with suppress(GuardError):
            WAYS[way](RemoteScript(), prompt, monitor=witness.monitor)
        failures = [
            each for each in witness.events("tool_result") if each.get("ok") is False and not each.get("blocked")
        ]
        findings = [finding.type for finding in witness.findings]
        return [{"status": status, "findings": findings, "failedCalls": len(failures)} for status in witness.statuses]


request = exchange(ways=list(WAYS))
while request:
    request = exchange(runs=play(**request))
