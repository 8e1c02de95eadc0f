import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { AgentRuntime } from "../src/runtime.js";
import { startReceiver } from "./receivers.js";

const REPLY = "The three feeds hold nothing that is new.";
const fail = () => Promise.reject(new Error("no feed"));
const hang = () => new Promise(() => {});

/** Unlike `vi.waitFor`, it does not move a fake clock. */
async function until(condition) {
  while (!(await condition())) await new Promise((resolve) => setImmediate(resolve));
}

/** What a runtime must do on every host. `begin` gives the runtime its host, and starts its processes. */
export function runtimeContract(begin: (runtime: AgentRuntime) => Promise<void>): void {
  beforeEach(
    () => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"], now: Date.UTC(2030, 0, 1) }),
  );
  afterEach(() => void vi.useRealTimers());

  async function started(work, definition = {}) {
    const runtime = new AgentRuntime({ logger: null, stopTimeout: 0 });
    const handler = vi.fn(work);
    const process = runtime.addProcess({ name: "feeds", handler, ...definition });
    const heard = [];
    for (const name of ["started", "suspended", "resumed", "stopped", "failed", "restarted"]) {
      runtime.on(`process.${name}`, () => heard.push(name));
    }
    await begin(runtime);
    const entries = async (type) => (await process.journal({ type })).map(({ data }) => data);
    const calls = () => handler.mock.calls.length;
    return {
      ...{ runtime, process, handler, heard, entries, calls },
      results: () => entries("invocation_result"),
      payloads: () => handler.mock.calls.map(([{ payload }]) => payload),
      anomalies: async () => (await process.anomalies()).map(({ type }) => type),
      state: () => process.status().state,
      async run(...payloads) {
        for (const payload of payloads) await process.inject({ payload });
        await process.idle();
      },
      /** Shows that nothing happens before the time is up, and then lets it be up. */
      async after(seconds, observe) {
        const before = observe();
        await vi.advanceTimersByTimeAsync(seconds * 1000 - 1);
        await process.journal();
        await new Promise((resolve) => setImmediate(resolve));
        expect(observe()).toBe(before);
        await vi.advanceTimersByTimeAsync(1);
        await until(() => observe() !== before);
      },
    };
  }
  const failOn = ({ payload }) => (payload ? fail() : REPLY);

  describe("states", () => {
    test("each move is journalled and announced, and an illegal one names both states", async () => {
      const { process, heard, entries } = await started(() => REPLY);
      await expect(process.start()).rejects.toThrow("from running to starting");
      await process.suspend("to look");
      expect(process.status()).toMatchObject({ state: "suspended", reason: "to look" });
      await process.resume();
      await process.stop();
      await expect(process.suspend()).rejects.toThrow("from stopped to suspended");
      await expect(process.resume()).rejects.toThrow("from stopped to running");
      await expect(process.stop()).rejects.toMatchObject({ code: "illegal_transition" });
      await expect(process.inject()).rejects.toThrow("is stopped");
      expect(heard).toEqual(["started", "suspended", "resumed", "stopped"]);
      const states = (await entries("state_change")).map(({ to }) => to);
      expect(states).toEqual(["starting", "running", "suspended", "running", "stopping", "stopped"]);
    });

    test("a restart does not undo a pause", async () => {
      const { process, run, calls, state } = await started(() => REPLY);
      await process.suspend();
      await process.restart();
      await run(1);
      expect([state(), calls()]).toEqual(["suspended", 0]);
    });

    test("a stop cancels a run that does not end, and its trigger runs after the next start", async () => {
      const { process, handler, calls, results, state } = await started(() => REPLY);
      handler.mockImplementationOnce(hang);
      await process.inject();
      await until(calls);
      const stopping = process.stop();
      await until(() => vi.advanceTimersByTimeAsync(1).then(() => state() === "stopped"));
      await stopping;
      expect(handler.mock.calls[0][2].aborted).toBe(true);
      await process.start();
      await process.idle();
      expect((await results()).map(({ status }) => status)).toEqual(["cancelled", "ok"]);
    });

    test("a removed process is gone with its queue, and its name is free", async () => {
      const { runtime, process, run } = await started(() => REPLY);
      expect(() => runtime.addProcess({ name: "feeds", handler: fail })).toThrow("already");
      await process.suspend();
      await run(1);
      await runtime.removeProcess("feeds");
      await expect(process.start()).rejects.toThrow("shut down");
      await runtime.addProcess({ name: "feeds", handler: fail }).start();
      expect(runtime.status()).toMatchObject([{ state: "running", queueSize: 0 }]);
    });
  });

  describe("triggers", () => {
    test("no more run at once than the concurrency, oldest first", async () => {
      const ends = [];
      const { process, payloads } = await started(() => new Promise((end) => ends.push(end)), { concurrency: 2 });
      for (const payload of [1, 2, 3, 4]) await process.inject({ payload });
      await until(() => ends.length === 2);
      ends[1](REPLY);
      await until(() => ends.length >= 3);
      expect([payloads(), process.status().queueSize]).toEqual([[1, 2, 3], 3]);
      ends[0](REPLY);
      await until(() => ends.length === 4);
      for (const end of ends) end(REPLY);
      await process.idle();
      expect(process.status()).toMatchObject({ invocationCount: 4, queueSize: 0 });
    });

    test("only what a person asked is a run's input, and a misspelt key is refused", async () => {
      const { process, entries } = await started(() => REPLY, { journal: { level: "full" } });
      await process.inject({ payload: "a feed" });
      await process.inject({ trigger_type: "user", payload: "What is new?" });
      await expect(process.inject({ paylod: 1 })).rejects.toThrow('"paylod"');
      await process.idle();
      expect((await entries("run_start")).map(({ input }) => input)).toEqual([undefined, "What is new?"]);
    });

    test("a schedule fires until the process stops", async () => {
      const { process, handler, calls, after } = await started(() => REPLY, { triggers: [{ interval: "10s" }] });
      await after(10, calls);
      expect(handler.mock.calls[0][0].trigger_type).toBe("interval");
      await process.idle();
      await process.stop();
      await vi.advanceTimersByTimeAsync(30_000);
      expect([calls(), process.status().queueSize]).toEqual([1, 0]);
    });

    /** Lets each time of a schedule of one second pass, and be stored, before the next. */
    async function passSeconds(process, count) {
      for (let second = 0; second < count; second++) {
        await vi.advanceTimersByTimeAsync(1000);
        await process.inject({ payload: "by hand" });
      }
    }

    test("each paused schedule fires once on resume, and then goes on", async () => {
      const triggers = ["a", "b"].map((payload) => ({ interval: "1s", payload }));
      const { process, payloads } = await started(() => REPLY, { triggers });
      const scheduled = () => payloads().filter((payload) => payload !== "by hand");
      await process.suspend();
      await passSeconds(process, 4);
      await process.resume();
      await process.idle();
      expect(scheduled()).toEqual(["a", "b"]);
      await passSeconds(process, 1);
      await process.idle();
      expect(scheduled()).toEqual(["a", "b", "a", "b"]);
    });

    test("a run that is slower than its interval leaves no backlog", async () => {
      const { process, calls, after } = await started(hang, { triggers: [{ interval: "1s" }] });
      await after(1, calls);
      await passSeconds(process, 4);
      expect(process.status().queueSize).toBe(1 + 4);
    });

    test("a schedule's runs overlap as far as the concurrency allows", async () => {
      const { process, calls, after } = await started(hang, { triggers: [{ interval: "1s" }], concurrency: 2 });
      await after(1, calls);
      await after(1, calls);
      await passSeconds(process, 3);
      expect([calls(), process.status().queueSize]).toEqual([2, 2 + 3]);
    });

    test("a run ends at its timeout although the handler ignores its signal", async () => {
      const { process, handler, calls, results, after } = await started(hang, { runTimeout: "30s" });
      await process.inject();
      await until(calls);
      await after(30, () => process.status().invocationCount);
      expect(handler.mock.calls[0][2].reason.name).toBe("TimeoutError");
      expect(await results()).toMatchObject([{ status: "error", error: expect.stringContaining("runTimeout") }]);
    });
  });

  describe("failures", () => {
    test("three in a row give failed, and the fourth trigger waits", async () => {
      const { process, run, heard } = await started(fail);
      await run(1, 2, 3, 4);
      const reason = expect.stringMatching(/3 runs failed in a row.*no feed/);
      expect(process.status()).toMatchObject({ state: "failed", reason, consecutiveFailures: 3, queueSize: 1 });
      expect(heard).toEqual(["started", "failed"]);
    });

    test("failing every other run gives high_error_rate instead", async () => {
      const { run, state, anomalies } = await started(failOn);
      await run(0, 1, 0, 1, 0, 1, 0, 1, 0, 1);
      expect([state(), await anomalies()]).toEqual(["running", ["high_error_rate"]]);
    });

    test("retries back off, and a success on one counts as a success", async () => {
      const definition = { triggerDelivery: { maxRetries: 2 }, maxConsecutiveFailures: 1 };
      const { process, handler, calls, results, after } = await started(() => REPLY, definition);
      handler.mockImplementationOnce(fail).mockImplementationOnce(fail);
      await process.inject();
      for (const seconds of [2, 4]) {
        await until(async () => calls() > 0 && (await results()).length === calls());
        await new Promise((resolve) => setImmediate(resolve));
        await after(seconds, calls);
      }
      await process.idle();
      const ends = await results();
      expect(ends.map(({ will_retry }) => will_retry)).toEqual([true, true, undefined]);
      expect(new Set(ends.map(({ run }) => run)).size).toBe(3);
      expect(process.status()).toMatchObject({ state: "running", invocationCount: 1, consecutiveFailures: 0 });
      expect((await process.scorecard()).signals.crashRate).toBe(0);
    });

    test("on_failure restarts up to maxRestarts, and a success resets the count", async () => {
      const definition = { restartPolicy: "on_failure", maxRestarts: 2, maxConsecutiveFailures: 1 };
      const { process, run, state, heard, after } = await started(failOn, definition);
      for (const [payloads, seconds] of [
        [[1], 1],
        [[0, 1], 1],
        [[1], 2],
      ]) {
        await run(...payloads);
        await after(seconds, () => heard.length);
        await process.idle();
      }
      await run(1);
      await vi.advanceTimersByTimeAsync(61_000);
      await process.idle();
      expect([state(), heard.filter((name) => name === "restarted").length]).toEqual(["failed", 3]);
    });
  });

  describe("health", () => {
    const searchForever = async (_trigger, run, signal) => {
      const search = run.wrap("search", async () => "3 mugs");
      while (!signal.aborted) await search({ q: "mug" }).catch(() => {});
    };

    test("a stop verdict aborts the signal, and the run is not retried", async () => {
      const { process, run, results } = await started(searchForever, { triggerDelivery: { maxRetries: 3 } });
      await run(1);
      expect(await results()).toMatchObject([{ status: "stopped" }]);
      expect(process.status()).toMatchObject({ queueSize: 0, consecutiveFailures: 1 });
    });

    test("a pause by onAnomaly holds before the next trigger runs", async () => {
      const { process, run, payloads, state } = await started(() => "OK.", { health: { onAnomaly: "pause" } });
      await run(1, 2, 3, 4, 5);
      expect([state(), payloads()]).toEqual(["suspended", [1, 2, 3]]);
      await process.configure({ health: { emptyMaxChars: 0 } });
      expect(await process.clearAnomalies()).toBe(1);
      await process.resume();
      await process.idle();
      expect([state(), payloads()]).toEqual(["running", [1, 2, 3, 4, 5]]);
    });

    test("a run that a pause cuts short is run again after the resume", async () => {
      const { process, handler, run, results } = await started(() => REPLY);
      handler.mockImplementationOnce((_trigger, own) => process.suspend().then(() => own.toolCall("send")));
      await run(1);
      await process.resume();
      await process.idle();
      expect(await results()).toMatchObject([{ will_retry: true }, { response: REPLY }]);
    });

    test("escalate sends one webhook and its own event, and then suspends", async () => {
      vi.useRealTimers();
      const { url, requests } = await startReceiver();
      const health = { onAnomaly: "escalate", escalation: { webhookUrl: url, eventType: "feeds.page" } };
      const { process, run, state } = await started(() => "OK.", { health });
      const paged = vi.fn();
      onTestFinished(process.on("feeds.page", paged));
      await run(1, 2, 3, 4);
      await until(() => requests.length);
      expect([state(), requests.length, paged.mock.calls.length]).toEqual(["suspended", 1, 1]);
    });

    test("its incidents can be acknowledged, resolved and silenced, and the journal says so", async () => {
      const { process, run } = await started(() => "OK.");
      const paged = vi.fn();
      onTestFinished(process.on("health.anomaly", paged));
      const states = async () => (await process.incidents()).map(({ state }) => state);
      await run(1, 2, 3);
      const [{ id }] = await process.incidents();
      await process.acknowledgeIncident(id, { by: "on-call" });
      expect(await states()).toEqual(["acknowledged"]);
      await process.resolveIncident(id);
      const silence = await process.silence({ for: "1h", reason: "The feeds are empty today" });
      await run(4);
      expect([await states(), paged.mock.calls.length]).toEqual([["open"], 1]);
      await process.endSilence(silence.id);
      await until(() => paged.mock.calls.length === 2);
      await process.markFalseAlarm(id);
      const acts = (await process.journal()).flatMap(({ data }) => data.action ?? []);
      expect(acts).toEqual(["acknowledge", "resolve", "start", "end", "falseAlarm"]);
    });

    test("escalate without a target keeps running", async () => {
      const { run, state, calls, anomalies } = await started(() => "OK.", { health: { onAnomaly: "escalate" } });
      await run(1, 2, 3, 4);
      expect([state(), calls(), await anomalies()]).toEqual(["running", 4, ["empty_response"]]);
    });

    test("lowering and raising error_window takes effect", async () => {
      const { process, run, anomalies } = await started(failOn, { health: { cooldown: 0 } });
      await process.configure({ health: { error_window: 4 } });
      await run(0, 1, 0, 1);
      expect(await anomalies()).toEqual(["high_error_rate"]);
      await process.clearAnomalies();
      await process.configure({ health: { error_window: 30 } });
      await run(0, 1, 0, 1, 0, 1, 0, 1);
      expect(await anomalies()).toEqual([]);
    });

    test("a live change reaches the guard, and a spent day refuses work until the next", async () => {
      const search = (_trigger, run) => run.wrap("search", () => REPLY)(run.id);
      const { process, run, calls, state, results } = await started(search);
      await process.configure({ budget: { maxToolCallsPerDay: 1 } });
      await run(1, 2, 3, 4, 5);
      expect([calls(), state()]).toEqual([2, "running"]);
      vi.setSystemTime(Date.UTC(2030, 0, 2));
      await run(6);
      expect((await results()).map(({ status }) => status).join()).toBe("ok,stopped,stopped,stopped,stopped,ok");
    });
  });

  describe("self-healing", () => {
    const critical = (selfHealing) => ({
      selfHealing: { enabled: true, maxRestarts: 2, backoff: "10s", ...selfHealing },
      healthScorecard: { floors: { reliability: { critical: 0.6 } } },
      maxConsecutiveFailures: 100,
    });
    const restartsAfterAMinute = async ({ process, heard }) => {
      await vi.advanceTimersByTimeAsync(60_000);
      await process.idle();
      return heard.filter((name) => name === "restarted").length;
    };

    test("restarts a critical process with a back-off, up to the cap", async () => {
      const watched = await started(fail, critical());
      const { process, run, heard, after } = watched;
      for (const seconds of [10, 20]) {
        await run(1, 2, 3, 4, 5);
        expect(process.status().health).toBe("critical");
        await after(seconds, () => heard.length);
      }
      await run(1);
      expect(await restartsAfterAMinute(watched)).toBe(2);
    });

    test.each([
      ["is paused", {}, (process) => process.suspend()],
      ["has it off", { enabled: false }, () => {}],
    ])("leaves one alone that %s", async (_, selfHealing, act) => {
      const watched = await started(fail, critical(selfHealing));
      await watched.run(1, 2, 3, 4, 5);
      await act(watched.process);
      expect([watched.process.status().health, await restartsAfterAMinute(watched)]).toEqual(["critical", 0]);
    });
  });

  test.each([
    ["none", []],
    ["checkpoint", ["state_change", "invocation_result"]],
    ["full", ["state_change", "run_start", "decision", "invocation_result"]],
  ])("the journal at level %s", async (level, types) => {
    const { process, run } = await started((_trigger, own) => own.decision("skip") && REPLY, { journal: { level } });
    await run(1);
    expect([...new Set((await process.journal()).map(({ entry_type }) => entry_type))]).toEqual(types);
    expect((await process.journal({ limit: 1 })).map(({ entry_type }) => entry_type)).toEqual(types.slice(-1));
  });
}
