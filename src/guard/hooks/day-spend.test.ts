import { execFile } from "node:child_process";
import { expect, test } from "vitest";
import { BIN } from "../../../test/e2e/telltale.js";
import { denialIn, sessionOf } from "../../../test/hook-clients.js";

const files = { "telltale.yaml": "budget: { maxToolCallsPerDay: 3 }" };

test("a day's budget counts sessions that go on, have ended or were resumed, and starts afresh the next day", async () => {
  const session = sessionOf("codex", { files });
  session.clock.now = Date.parse("2026-03-02T09:00:00Z");
  const denial = async (session_id: string, command: string) =>
    denialIn("codex", await session.run(command, "a", 0, { session_id }));
  expect([await denial("s1", "ls"), await denial("s2", "ls")]).toEqual([undefined, undefined]);
  await session.send({ hook_event_name: "SessionEnd" });
  expect(await denial("s1", "pwd")).toBeUndefined();
  expect(await denial("s2", "pwd")).toContain("used 4 tool calls, over the budget of 3");
  expect(await denial("s3", "ls")).toContain("stopped");
  session.clock.now += 86_400_000;
  expect(await denial("s4", "ls")).toBeUndefined();
});

test("sessions that call at once get no more than the budget between them", async () => {
  const { cwd, home, before, shell } = sessionOf("codex", { files });
  const hook = (session_id: string) =>
    new Promise<string>((resolve) => {
      const env = { TELLTALE_HOME: home };
      const child = execFile(process.execPath, [BIN, "hook", "codex"], { env }, (_, output) => resolve(output));
      child.stdin.end(JSON.stringify({ session_id, cwd, ...before(shell("ls")) }));
    });
  const outputs = await Promise.all(["a", "b", "c", "d", "e"].map(hook));
  // On a busy machine a hook may get no turn, and then it says so.
  const watched = outputs.filter((output) => !output.includes("was not watched"));
  expect(watched.filter((output) => !output.includes("stopped"))).toHaveLength(Math.min(3, watched.length));
});
