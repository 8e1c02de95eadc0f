import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { nodeCommand, replyOf, scratchFolder, startWork } from "../../../test/work-bench.js";
import { GuardError } from "../../guard/monitor/guard-error.js";
import { AgentRuntime } from "../agent-runtime.js";

const PATIENTLY = { timeout: 30_000 };
const SEND = `const send = async (event) => (await fetch(process.env.TELLTALE_URL + "/api/v1/events", {
  method: "POST", headers: { authorization: "Bearer " + process.env.TELLTALE_TOKEN }, body: JSON.stringify(event),
})).json();`;

afterEach(() => void vi.unstubAllEnvs().useRealTimers());

/** A killed process that nobody has reaped yet is gone too. */
function isAlive(pid) {
  if (process.platform !== "linux") return spawnSync("ps", ["-p", pid]).status === 0;
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

const allGone = (pids) => vi.waitFor(() => expect(pids.filter(isAlive)).toEqual([]), PATIENTLY);

test("the trigger goes to standard input, and standard output is the reply", async () => {
  const payload = { text: "é".repeat(200_000) };
  const reply = await replyOf({ command: ["cat"] }, payload);
  expect(JSON.parse(reply)).toEqual({ trigger_id: "t1", trigger_type: "manual", payload });
});

test("no shell reads the arguments, and the input may go unread", async () => {
  expect(await replyOf({ command: ["echo", "$HOME; *"] }, "x".repeat(500_000))).toBe("$HOME; *");
});

test("a relative program is found from cwd, and runs there", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "where"), "#!/bin/sh\npwd", { mode: 0o755 });
  expect(await replyOf({ command: ["./where"], cwd })).toBe(cwd);
});

test("a program that cannot run is an error before any run", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "agent.py"), "");
  await expect(startWork({ command: ["no-such-program"] })).rejects.toThrow(
    'worker: command cannot run "no-such-program": it is not on the PATH',
  );
  await expect(startWork({ command: ["./agent.py"], cwd })).rejects.toThrow("is not executable");
  await expect(startWork({ command: ["./other.py"], cwd })).rejects.toThrow("there is no file");
  await expect(startWork({ command: ["cat"], cwd: join(cwd, "gone") })).rejects.toThrow("cwd must be a folder");
});

test("a script whose interpreter is missing fails its run", async () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, "agent"), "#!/no/such/interpreter\n", { mode: 0o755 });
  await expect(replyOf({ command: ["./agent"], cwd })).rejects.toThrow('"./agent" could not be started');
});

test("a failure gives the end of standard error, however much there was", async () => {
  const command = ["sh", "-c", "yes noise | head -c 20000000 >&2; echo the cause >&2; exit 3"];
  const { message } = await replyOf({ command }).catch((error) => error);
  expect(message).toMatch(/^"sh" exited with code 3: ….*the cause$/s);
  expect(message.length).toBeLessThan(1100);
  await expect(replyOf({ command: ["sh", "-c", "kill -9 $$"] })).rejects.toThrow("was ended by SIGKILL");
});

test("a program that floods standard output is ended", async () => {
  await expect(replyOf({ command: ["yes"] })).rejects.toThrow('"yes" printed more than 1 MiB');
  await expect(replyOf({ command: ["head", "-c", 2 ** 20 + 1, "/dev/zero"] })).rejects.toThrow("more than 1 MiB");
  expect(await replyOf({ command: ["head", "-c", 2 ** 20, "/dev/zero"] })).toHaveLength(2 ** 20);
});

test("a program that hangs is ended with its children, though they ignore SIGTERM", async () => {
  const cwd = scratchFolder();
  const command = ["sh", "-c", "trap '' TERM; sleep 100 & echo $$ $! > new; mv new pids; wait"];
  const { reply, abort } = await startWork({ command, cwd });
  await vi.waitFor(() => expect(existsSync(join(cwd, "pids"))).toBe(true), PATIENTLY);
  const pids = readFileSync(join(cwd, "pids"), "utf8").trim().split(" ");
  expect(pids.filter(isAlive)).toHaveLength(2);
  abort.abort(new Error("timed out"));
  await expect(reply).rejects.toThrow("timed out");
  await allGone(pids);
});

test("a program is ended at runTimeout with its children, before the next run begins", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const cwd = scratchFolder();
  // The first run hangs, and needs a moment to end. The second says whether it had.
  const script = `if [ -e pids ]; then cat ended; exit; fi
    trap 'sleep 0.3; echo "The first run had ended." > ended; exit' TERM
    sleep 600 & echo $$ $! > new; mv new pids; wait`;
  const runtime = new AgentRuntime({ logger: null });
  const supervised = runtime.addProcess({ name: "hangs", command: ["sh", "-c", script], cwd, runTimeout: "1m" });
  await supervised.start();
  await Promise.all([supervised.inject(), supervised.inject()]);
  while (!existsSync(join(cwd, "pids"))) await new Promise((resolve) => setImmediate(resolve));
  await vi.advanceTimersByTimeAsync(60_000);
  await supervised.idle();
  expect(await supervised.journal({ type: "invocation_result" })).toMatchObject([
    { data: { status: "error", error: expect.stringContaining("runTimeout") } },
    { data: { status: "ok", response: "The first run had ended." } },
  ]);
  await allGone(readFileSync(join(cwd, "pids"), "utf8").trim().split(" "));
});

test("children that a program leaves behind are ended", async () => {
  const command = ["sh", "-c", "sleep 100 & echo $!; trap '' TERM; sleep 100 >/dev/null 2>&1 & echo $!"];
  const pids = (await replyOf({ command })).split("\n");
  expect(pids).toHaveLength(2);
  await allGone(pids);
});

test("it gets a token of its own, and none of the server's", async () => {
  for (const name of ["TOKEN", "ADMIN_TOKEN", "READ_TOKEN", "INGEST_TOKEN", "DATABASE_URL"]) {
    vi.stubEnv(`TELLTALE_${name}`, "of-the-server");
  }
  vi.stubEnv("INHERITED", "yes");
  const definition = { command: ["sh", "-c", "env | grep -E '^(TELLTALE_|INHERITED|OWN=)'"], env: { OWN: "1" } };
  const [first, second] = [await replyOf(definition), await replyOf(definition)];
  expect(first).not.toContain("of-the-server");
  expect(first.split("\n")).toEqual(
    expect.arrayContaining(["TELLTALE_AGENT=worker", "TELLTALE_RUN=r1", "INHERITED=yes", "OWN=1"]),
  );
  const token = (text) => /TELLTALE_TOKEN=(\w+)/.exec(text)[1];
  expect(token(first)).not.toBe(token(second));
});

test("its events go past a proxy", async () => {
  const env = { http_proxy: "http://proxy.example", no_proxy: "intranet.example" };
  expect(await replyOf({ command: ["printenv", "NO_PROXY"], env })).toBe("intranet.example,127.0.0.1");
});

test("a looping program hears the guard's verdicts, and is ended if it ignores the stop", async () => {
  const cwd = scratchFolder();
  const command = nodeCommand(`${SEND}
    const heard = [];
    while (heard.at(-1) !== "stop") {
      let [verdict] = (await send({ type: "tool_call", tool: "search", args: { q: "mug" } })).verdicts;
      verdict ??= (await send({ type: "tool_result", output: [] })).verdicts[0];
      heard.push(verdict?.action ?? "allow");
    }
    (await import("node:fs")).writeFileSync("heard", heard.join(" "));
    setInterval(() => {}, 1000);`);
  const { reply, run, abort } = await startWork({ command, cwd });
  await vi.waitFor(() => expect(readFileSync(join(cwd, "heard"), "utf8")).toContain("stop"), PATIENTLY);
  abort.abort(new GuardError(run.verdict));
  await expect(reply).rejects.toMatchObject({ name: "GuardError", verdict: { action: "stop" } });
  expect(readFileSync(join(cwd, "heard"), "utf8")).toBe("allow allow nudge nudge block block stop");
  expect(run.classify().map(({ type }) => type)).toContain("stuck");
});
