import asyncio
import copy
import dataclasses
import gc
import inspect
import json
import pickle
import re
from pathlib import Path

import pytest

from agent_telltale import ConfigError, GuardError, HealthMonitor, Run, load_config, monitor_for
from agent_telltale._runtime import current_runtime

ROOT = Path(__file__).parents[2]


def repeat(run, times):
    """The verdict of each call, or of its result if the call was allowed."""
    calls = (run.tool_call("search", {"q": "mug"}) for _ in range(times))
    return [(call.result([]) if call.verdict.action == "allow" else call.verdict).action for call in calls]


def test_a_loop_climbs_the_ladder():
    run = HealthMonitor(agent="orders").start_run(input="Find a mug")
    assert repeat(run, 7) == ["allow", "allow", "nudge", "nudge", "block", "block", "stop"]
    assert [(each.type, each.agent, each.run) for each in run.classify()] == [("stuck", "orders", run.id)]
    assert "stuck" in run.report()


@pytest.mark.parametrize(
    ("python", "source", "pattern"),
    [
        (Run, "run.ts", r"(?s)(?<=interface Run \{).*"),
        (HealthMonitor, "health-monitor.ts", r"(?s)(?<=class HealthMonitor \{).*?\n\}"),
    ],
)
def test_every_method_of_the_library_is_there(python, source, pattern):
    body = re.search(pattern, (ROOT / "src/guard/monitor" / source).read_text())[0]
    names = set(re.findall(r"(?m)^  (?:get |async |static )?(\w+)[(<]", body)) - {"constructor"}
    assert len(names) > 20
    assert [name for name in names if not hasattr(python, re.sub("[A-Z]", r"_\g<0>", name).lower())] == []


def test_each_method_records_its_event(witness):
    run = witness.monitor.start_run()
    for method in [
        "user_message",
        "decision",
        "approval_request",
        "retrieval",
        "prompt",
        "handoff",
        "job_end",
        "error",
    ]:
        getattr(run, method)("word")
    for method in ["model_response", "compaction", "gap", "heartbeat"]:
        getattr(run, method)()
    run.guardrail("pay", allowed=False)
    run.check("test", exit_code=1)
    run.feedback(0.5)
    run.memory("write", key="colour")
    run.start_child(input="Ask").end(will_retry=True)
    assert witness.events("check")[0]["exitCode"] == 1
    assert witness.events("run_start")[1]["parent"] == run.id
    assert witness.events("run_end")[0]["willRetry"] is True
    assert len({event["type"] for event in witness.receiver.events}) == 18


@pytest.mark.parametrize(
    ("error", "status"),
    [(ValueError("no"), "error"), (KeyboardInterrupt(), "cancelled"), (SystemExit(0), "ok"), (SystemExit(2), "error")],
)
def test_a_run_ends_with_its_block(witness, error, status):
    with pytest.raises(type(error)), witness.monitor.start_run():
        raise error
    with witness.monitor.start_run() as run:
        run.end(reply="Done")
    assert [each["status"] for each in witness.events("run_end")] == [status, "ok"]


def test_the_decorator_guards_a_tool_however_its_arguments_are_written(witness):
    @witness.monitor.tool
    def search(q: str, password: str = "") -> list:
        """Searches."""
        return []

    with witness.monitor.start_run() as run:
        assert [search("mug", "hunter2!x"), *(search(q="mug", password="hunter2!x") for _ in range(3))] == [[]] * 4
        assert "4 times in a row" in run.take_nudge()
        with pytest.raises(GuardError, match="blocked this call") as refusal:
            search("mug", password="hunter2!x")
    assert pickle.loads(pickle.dumps(refusal.value)).verdict.action == "block"
    assert witness.events("tool_call")[0]["args"] == {"q": "mug", "password": "[masked]"}
    assert (search.__doc__, list(inspect.signature(search).parameters)) == ("Searches.", ["q", "password"])


@pytest.mark.parametrize("slots", [False, True])
@pytest.mark.parametrize("is_bound", [False, True])
def test_a_method_repeats_only_on_the_same_object(witness, slots, is_bound):
    @dataclasses.dataclass(slots=slots)
    class Host:
        name: str

        def ping(self):
            return "up"

    def ping(host):
        return witness.monitor.tool(host.ping)() if is_bound else witness.monitor.tool(Host.ping)(host)

    with witness.monitor.start_run() as run:
        # Each host is freed before the next is made, so they share an address.
        assert [ping(Host(f"shelf-{number}")) for number in range(12)] == ["up"] * 12
        assert run.classify() == []
        host = Host("shelf-12")
        assert [ping(host) for _ in range(4)] == ["up"] * 4
        with pytest.raises(GuardError):
            ping(host)
    assert "shelf" not in json.dumps(witness.events("tool_call"))


def test_the_cancelled_losers_of_a_race_have_not_failed(witness):
    @witness.monitor.tool
    async def ask_mirror(name):
        await asyncio.Event().wait()

    async def main():
        async with witness.monitor.start_run() as run:
            for _ in range(8):
                losers = [asyncio.create_task(ask_mirror(name)) for name in ("north", "south")]
                await asyncio.sleep(0)
                for loser in losers:
                    loser.cancel()
                await asyncio.wait(losers)
            return run.classify()

    assert asyncio.run(main()) == []
    assert [each.get("ok") for each in witness.events("tool_result")] == [None] * 16


def test_a_tool_passes_on_its_error(witness):
    with pytest.raises(ZeroDivisionError):
        witness.monitor.start_run().wrap("divide", lambda by: 1 / by)(0)
    [result] = witness.events("tool_result")
    assert (result["ok"], result["output"]) == (False, "ZeroDivisionError: division by zero")


async def ask_shop(q):
    raise OSError("The shop is closed")


def list_shelves(q):
    yield "top"
    raise OSError("The shop is closed")


async def list_shelves_later(q):
    yield "top"
    raise OSError("The shop is closed")


async def read_all(items):
    return [each async for each in items]


@pytest.mark.parametrize(
    ("function", "finish"),
    [
        (lambda q: ask_shop(q.lower()), asyncio.run),
        (list_shelves, list),
        (list_shelves_later, lambda items: asyncio.run(read_all(items))),
    ],
)
def test_a_tool_that_works_after_it_has_returned_is_followed_to_its_end(witness, function, finish):
    tool = witness.monitor.start_run().wrap("shop", function)
    with pytest.raises(OSError, match="closed"):
        finish(tool("mug"))
    assert [each["ok"] for each in witness.events("tool_result")] == [False]
    assert inspect.isasyncgenfunction(tool) == inspect.isasyncgenfunction(function)


def test_a_generator_gets_what_is_sent_and_may_be_left(witness):
    seen = []

    async def echo():
        try:
            while True:
                seen.append((yield))
        finally:
            seen.append("closed")

    async def main():
        generator = witness.monitor.start_run().wrap("echo", echo)()
        await anext(generator)
        await generator.asend("mug")
        await generator.aclose()

    asyncio.run(main())
    assert (seen, [each.get("ok") for each in witness.events("tool_result")]) == (["mug", "closed"], [None])


def test_a_tool_outside_any_run_works_and_warns_once(caplog):
    double = HealthMonitor().tool(name="double")(lambda number: 2 * number)
    assert [double(2) for _ in range(9)] == [4] * 9
    assert ["double ran unguarded" in message for message in caplog.messages] == [True]


def test_async_tools_record_into_the_run_of_their_task_and_a_gather_is_one_attempt():
    monitor = HealthMonitor(logger=None)

    @monitor.tool
    async def search(q):
        await asyncio.sleep(0)
        return []

    async def work(rounds):
        async with monitor.start_run():
            for _ in range(rounds):
                outcomes = await asyncio.gather(*(search("mug") for _ in range(6)), return_exceptions=True)
            return {each.verdict.action if isinstance(each, GuardError) else "ran" for each in outcomes}

    async def main():
        return await asyncio.gather(work(1), work(5), work(7))

    assert asyncio.run(main()) == [{"ran"}, {"block"}, {"stop"}]


@pytest.mark.parametrize("health", [{"stuck_threshold": 2}, {"stuckThreshold": 2}])
def test_takes_the_config_in_either_spelling(health):
    assert repeat(HealthMonitor(health=health).start_run(), 2) == ["allow", "nudge"]


def test_a_wrong_config_names_the_key():
    with pytest.raises(ConfigError, match="stuckThreshold") as error:
        HealthMonitor(health={"stuck_treshold": 2})
    assert error.value.issues[0]["path"] == ["health", "stuck_treshold"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_loads_a_config_file_as_people_save_it(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("MODE", "observe")
    (tmp_path / "telltale.yaml").write_bytes("# Für alle\r\nguard:\r\n  mode: ${MODE}\r\n".encode(encoding))
    assert HealthMonitor(**load_config(tmp_path / "telltale.yaml")).settings["guard"]["mode"] == "observe"


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"guard:\n  mood: x\n", r"yaml:2: guard\.mood"), (b"# F\xfcr\n", "save it as UTF-8"), (None, "cannot be read")],
)
def test_a_wrong_config_file_names_the_cause(tmp_path, content, message):
    if content:
        (tmp_path / "telltale.yaml").write_bytes(content)
    with pytest.raises(ConfigError, match=message):
        load_config(tmp_path / "telltale.yaml")


def test_a_listener_may_fail_or_use_the_monitor(caplog):
    monitor, states = HealthMonitor(), []
    monitor.on("finding", lambda finding: 1 / 0)
    stop = monitor.on("finding", lambda finding: states.append((finding.type, monitor.state)))
    assert repeat(monitor.start_run(), 3)[-1] == "nudge"
    stop()
    repeat(monitor.start_run(), 3)
    assert states == [("stuck", "running")]
    assert "a listener to finding failed" in caplog.text


def test_a_refused_event_is_logged_and_let_through(caplog):
    result = HealthMonitor().record({"type": "tool_call"})
    assert (result.verdict.action, result.problem) == ("allow", 'tool_call: "tool" is missing')
    assert result.problem in caplog.text


def test_incidents_pauses_and_silences():
    monitor = HealthMonitor(health={"on_anomaly": "pause"})
    with monitor.start_run() as run:
        repeat(run, 3)
    assert (monitor.state, monitor.start_run().verdict.action) == ("suspended", "stop")
    monitor.resume()
    assert monitor.acknowledge_incident(monitor.latest_anomaly.incident, by="ann")["state"] == "acknowledged"
    assert monitor.end_silence(monitor.silence("2h", "Known", detector="stuck")["id"])
    with pytest.raises(ValueError, match="incident"):
        monitor.resolve_incident("none")


def test_a_restored_monitor_goes_on():
    first = HealthMonitor(agent="orders")
    repeat(first.start_run(run="r1"), 2)
    second = HealthMonitor.restore(json.loads(json.dumps(first.snapshot())))
    assert (second.agent, repeat(second.get_run("r1"), 1), second.get_run("r2")) == ("orders", ["nudge"], None)


def test_monitor_for_keeps_one_monitor_and_takes_changes():
    monitor = monitor_for("kept-by-name")
    assert monitor_for("kept-by-name", guard={"mode": "observe"}) is monitor
    assert monitor.settings["guard"]["mode"] == "observe"


def test_a_copy_is_the_same_monitor_and_a_pickle_is_refused():
    monitor = HealthMonitor()
    assert copy.deepcopy({"monitor": monitor})["monitor"] is monitor
    with pytest.raises(TypeError, match="Make a HealthMonitor there"):
        pickle.dumps(monitor)


def test_the_engine_lets_go_of_what_python_has_dropped():
    run = HealthMonitor().start_run()
    handles = [run._handle, run._monitor._handle]
    del run
    gc.collect()
    for handle in handles:
        with pytest.raises(ValueError, match="undefined"):
            current_runtime().call(handle, "id")


def test_the_version_is_the_projects():
    version = json.loads((ROOT / "package.json").read_text())["version"]
    assert f'\nversion = "{version}"\n' in (ROOT / "python/pyproject.toml").read_text()
