"""Threads, forks and exits, each in a program of its own."""

import socket
from collections import Counter

import pytest

PRELUDE = """
        import asyncio, multiprocessing, os, sys, threading, time
        from agent_telltale import HealthMonitor

        def loop(monitor):
            with monitor.start_run() as run:
                return [run.tool_call("search", {"q": "mug"}).result([]).action for _ in range(3)][-1]
"""


def test_the_import_starts_nothing(program):
    code = """
        print(threading.active_count(), [name for name in sys.modules if "racer" in name or "langchain" in name])
    """
    assert program(PRELUDE + code).stdout == "1 []\n"


def test_threads_and_event_loops_share_a_monitor_that_was_made_in_a_loop(program):
    code = """
        from concurrent.futures import ThreadPoolExecutor

        async def make():
            return HealthMonitor(logger=None)

        async def work():
            return loop(monitor)

        monitor = asyncio.run(make())
        threading.stack_size(256 * 1024)
        with ThreadPoolExecutor(16) as pool:
            verdicts = set(pool.map(lambda _: asyncio.run(work()), range(100)))
        print(verdicts, monitor.failure_stats()["byType"]["stuck"]["count"])
    """
    assert program(PRELUDE + code).stdout == "{'nudge'} 100\n"


def test_a_fork_amid_busy_threads_leaves_both_sides_guarded(program):
    code = """
        monitor = HealthMonitor(logger=None)

        def keep_busy():
            while True:
                loop(monitor)

        for _ in range(2):
            threading.Thread(target=keep_busy, daemon=True).start()
        for _ in range(4):
            if os.fork() == 0:
                sys.exit(0 if loop(monitor) == "nudge" else 1)
            print(os.wait()[1], end=" ", flush=True)
        print(loop(monitor))
    """
    assert program(PRELUDE + code).stdout == "0 0 0 0 nudge\n"


def test_a_child_keeps_the_settings_the_listeners_and_a_pause(program):
    code = """
        monitor = HealthMonitor(logger=None)
        monitor.configure(guard={"mode": "nudge"})
        monitor.on("finding", lambda finding: print(finding.type))
        monitor.pause()
        if os.fork() == 0:
            print(monitor.state, monitor.settings["guard"]["mode"])
            monitor.resume()
            loop(monitor)
        else:
            os.wait()
    """
    assert program(PRELUDE + code).stdout == "suspended nudge\nstuck\n"


def test_a_child_records_into_an_inherited_run_and_nothing_is_sent_twice(program, receiver):
    code = """
        with HealthMonitor().start_run() as run:
            run.tool_call("before").result(1)
            if os.fork() == 0:
                print([run.tool_call("child", {}).result(1).action for _ in range(3)][-1])
                sys.exit()
            os.wait()
    """
    assert program(PRELUDE + code, TELLTALE_URL=receiver.url).stdout == "nudge\n"
    sent = Counter(event.get("tool", event["type"]) for event in receiver.events)
    assert sent == {"run_start": 1, "before": 1, "gap": 1, "child": 3, "tool_result": 4, "run_end": 1}
    assert len({event["id"] for event in receiver.events}) == len(receiver.events)
    assert len({event["run"] for event in receiver.events}) == 1


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_the_processes_of_multiprocessing_are_guarded_and_their_events_arrive(program, receiver, method):
    code = f"""
        from concurrent.futures import ProcessPoolExecutor

        monitor = HealthMonitor(logger=None, forwarding={{"batch_delay_ms": 600_000}})

        def work(_):
            return loop(monitor)

        if __name__ == "__main__":
            with ProcessPoolExecutor(2, multiprocessing.get_context("{method}")) as pool:
                print(work(0), *pool.map(work, range(4)))
    """
    assert program(PRELUDE + code, TELLTALE_URL=receiver.url).stdout.split() == ["nudge"] * 5
    assert len({event["run"] for event in receiver.events if event["type"] == "run_end"}) == 5


def test_the_events_of_a_monitor_that_is_gone_arrive_at_exit(program, receiver):
    code = """
        loop(HealthMonitor(logger=None, forwarding={"batch_delay_ms": 600_000}))
    """
    assert program(PRELUDE + code, TELLTALE_URL=receiver.url).stderr == ""
    assert len(receiver.events) == 8


@pytest.mark.parametrize("is_listening", [False, True], ids=["dead", "hanging"])
def test_a_server_that_does_not_answer_holds_up_neither_the_agent_nor_the_exit(program, is_listening):
    code = """
        print(loop(HealthMonitor(forwarding={"timeout_ms": 300})))
    """
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if is_listening:
            server.listen()
        ended = program(PRELUDE + code, TELLTALE_URL=f"http://127.0.0.1:{server.getsockname()[1]}")
    assert ended.stdout == "nudge\n"
    assert "8 events did not reach the server" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_a_signal_handler_may_record_and_ctrl_c_leaves_the_monitor_working(program):
    code = """
        import signal

        monitor = HealthMonitor(logger=None)

        def interrupt(*_):
            monitor.record({"type": "heartbeat"})
            raise KeyboardInterrupt

        signal.signal(signal.SIGALRM, interrupt)
        for _ in range(20):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.003)
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    loop(monitor)
            except KeyboardInterrupt:
                pass
        print(loop(monitor))
    """
    assert program(PRELUDE + code).stdout == "nudge\n"


def test_a_ctrl_c_that_lands_while_v8_frees_a_value_reaches_the_agent(program):
    code = """
        import signal
        import sys

        def interrupt(frame, *_):
            if frame.f_code.co_name == "_free":
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        monitor = HealthMonitor(logger=None)
        try:
            sys.setprofile(interrupt)
            loop(monitor)
        except KeyboardInterrupt:
            print("interrupted")
        print(loop(monitor), sys.unraisablehook is sys.__unraisablehook__)
    """
    assert program(PRELUDE + code).stdout == "interrupted\nnudge True\n"
