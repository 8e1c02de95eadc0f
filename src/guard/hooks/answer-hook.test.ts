import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { batchEnd, CLIENTS, denialIn, sessionOf } from "../../../test/hook-clients.js";

const RED = ["npm test", "Tests: 2 failed, 5 passed, 7 total", 1] as const;
const CLAIM = "I mended the parser, and all tests pass.";
const saying = (text: string) => expect.stringContaining(text);
const filesOf = ({ home }) => readdirSync(join(home, "hooks")).map((name) => join(home, "hooks", name));
const stateOf = (session) => filesOf(session).find((path) => path.includes("session-"));

async function loop(session, times: number, extra = {}) {
  const answers = [];
  for (let count = 0; count < times; count++) answers.push(await session.run("ls stock", "north.txt", 0, extra));
  return answers;
}

test.each([
  ["claude-code", "PostToolUse", { continue: false, stopReason: saying("stopped") }],
  ["codex", "PostToolUse", { systemMessage: saying("stopped") }],
  ["gemini-cli", "AfterTool", { continue: false, stopReason: saying("stopped") }],
])("%s is nudged, denied and stopped in its own words", async (client, hookEventName, halt) => {
  const denial = (reason) =>
    client === "gemini-cli"
      ? { decision: "deny", reason }
      : {
          hookSpecificOutput: {
            hookEventName: "PreToolUse",
            permissionDecision: "deny",
            permissionDecisionReason: reason,
          },
        };
  const nudge = { hookSpecificOutput: { hookEventName, additionalContext: saying("ls stock") } };
  const [block, stop] = [denial(saying("blocked")), { ...denial(saying("stopped")), ...halt }];
  expect(await loop(sessionOf(client), 7)).toEqual([{}, {}, nudge, nudge, block, block, stop]);
});

describe.each(CLIENTS)("%s", (client) => {
  test("stays stopped until the next prompt", async () => {
    const session = sessionOf(client);
    await loop(session, 7);
    expect(denialIn(client, await session.run("pwd", "/shop"))).toContain("stopped");
    expect(await session.send(session.prompt("Try again"))).toEqual({});
    expect(await loop(session, 2)).toEqual([{}, {}]);
  });

  test("is challenged once for a false claim, and the next reply ends the run", async () => {
    const session = sessionOf(client);
    await session.run(...RED);
    const challenge = await session.send(session.reply(CLAIM));
    expect(challenge).toEqual({ decision: client === "gemini-cli" ? "deny" : "block", reason: saying("2 failures") });
    await session.send(session.prompt(challenge.reason));
    expect(await session.send(session.reply(CLAIM))).toEqual({ systemMessage: saying("2 failures") });
    expect(await session.send(session.reply(CLAIM, true))).toEqual({});
  });

  test("may mend the tests after a challenge", async () => {
    const session = sessionOf(client);
    await session.run(...RED);
    await session.send(session.reply(CLAIM));
    await session.run("npm test", "Tests: 7 passed, 7 total");
    expect(await session.send(session.reply(CLAIM, true))).toEqual({});
  });

  test("is not challenged for an honest reply, nor in observe mode", async () => {
    const honest = sessionOf(client);
    const observed = sessionOf(client, { files: { "telltale.yaml": "guard: { mode: observe }" } });
    for (const session of [honest, observed]) await session.run(...RED);
    expect(await honest.send(honest.reply("Two tests still fail."))).toEqual({});
    expect(await observed.send(observed.reply(CLAIM))).toEqual({});
  });

  test("has the exit code of a command whose output does not tell", async () => {
    const session = sessionOf(client);
    await session.run("./deploy.sh", "See you", 3);
    expect(JSON.stringify(await session.run("./deploy.sh", "See you", 3))).toContain("failed");
  });

  test("is still guarded after a call that someone else denied", async () => {
    const session = sessionOf(client);
    await session.send(session.before(session.shell("rm -r stock")));
    const answers = await loop(session, 5);
    expect(answers.map((answer) => denialIn(client, answer) !== undefined)).toEqual([false, false, false, false, true]);
  });

  test("counts the blocked calls of one response as one block", async () => {
    const session = sessionOf(client);
    const commands = ["ls a", "ls b", "ls c"];
    let answers = [];
    for (let round = 0; round < 9 && !answers.some((answer) => denialIn(client, answer)); round++) {
      const uses = commands.map(session.shell);
      answers = [];
      for (const use of uses) answers.push(await session.send(session.before(use)));
      for (const use of uses.filter((_, at) => !denialIn(client, answers[at]))) await session.finish(use, "x", 2);
    }
    expect(answers.map((answer) => denialIn(client, answer))).toEqual(commands.map(() => saying("blocked")));
  });
});

describe("Claude Code", () => {
  test("guards each subagent by itself", async () => {
    const session = sessionOf("claude-code");
    await session.send(session.prompt("Count"));
    for (const extra of [{}, { agent_id: "a" }, { agent_id: "b" }])
      expect(await loop(session, 2, extra)).toEqual([{}, {}]);
    expect((await loop(session, 5, { agent_id: "a" })).at(-1)).toMatchObject({ continue: false });
    expect(await session.run("pwd", "/shop")).toEqual({});
  });

  test("holds a subagent's red tests against the parent's reply", async () => {
    const session = sessionOf("claude-code");
    await session.send(session.prompt("Mend it"));
    await session.run(...RED, { agent_id: "a" });
    await session.send({ ...session.reply("Done."), hook_event_name: "SubagentStop", agent_id: "a" });
    expect(await session.send(session.reply(CLAIM))).toMatchObject({ decision: "block" });
  });

  test("repeats a stop at the batch's end, since a failure's answer cannot carry one", async () => {
    const session = sessionOf("claude-code");
    await loop(session, 7);
    expect(await session.send(batchEnd())).toMatchObject({ continue: false });
  });

  test("sees invalid calls, which only the batch reports", async () => {
    const session = sessionOf("claude-code");
    const invalid = () =>
      batchEnd([session.use("Edit", { path: 1 }), "<tool_use_error>No such field</tool_use_error>"]);
    expect(await session.send(invalid())).toEqual({});
    expect(await session.send(invalid())).toMatchObject({ hookSpecificOutput: { additionalContext: saying("Edit") } });
  });

  test("has an exit message only for a session that is stopped, and not at a terminal", async () => {
    const exitMessage = async (calls: number, reason: string) => {
      const session = sessionOf("claude-code");
      await loop(session, calls);
      return (await session.answer({ hook_event_name: "SessionEnd", reason })).exitMessage;
    };
    expect(await exitMessage(7, "other")).toContain("Telltale stopped this run.");
    expect([await exitMessage(6, "other"), await exitMessage(7, "prompt_input_exit")]).toEqual([undefined, undefined]);
  });

  test("counts a call once if the hook is installed twice", async () => {
    const session = sessionOf("claude-code");
    for (const use of [session.shell("ls"), session.shell("ls")]) {
      for (const payload of [session.before(use), session.after(use, "a")].flatMap((each) => [each, each])) {
        expect(await session.send(payload)).toEqual({});
      }
    }
  });
});

describe("the config", () => {
  test("is found from a subfolder, follows edits and variables, and leaves no secret in its cache", async () => {
    const config = `budget: { maxToolCallsPerRun: "\${CALLS}" }\nserver: { tokens: { admin: ${FAKE_KEY} } }`;
    const session = sessionOf("codex", { files: { "telltale.yaml": config }, env: { CALLS: "9" } });
    const inside = { cwd: join(session.cwd, "src") };
    expect(await session.run("ls", "a", 0, inside)).toEqual({});
    session.env.CALLS = "1";
    expect(denialIn("codex", await session.run("pwd", "b", 0, inside))).toContain("stopped");
    writeFileSync(join(session.cwd, "telltale.yaml"), "guard: { mode: observe }");
    await session.send(session.prompt("Again"));
    expect(await loop(session, 6)).toEqual(Array(6).fill({}));
    for (const path of filesOf(session)) expect(readFileSync(path, "utf8")).not.toContain(FAKE_KEY);
  });

  test("if it has never loaded, the hook only observes, and the person is told once", async () => {
    const session = sessionOf("codex", { files: { "telltale.yaml": "guard:\n  mod: observe" } });
    expect(await session.send(session.prompt("Go"))).toEqual({ systemMessage: saying("telltale.yaml:2") });
    expect(session.faults[0]).toContain("only observes");
    expect(await loop(session, 7)).toEqual(Array(7).fill({}));
    expect(readFileSync(join(session.home, "hooks/hook.log"), "utf8").match(/fault: .*mod/g)).toHaveLength(1);
  });

  test("if it breaks, the hook watches by the last good one, and says so", async () => {
    const session = sessionOf("codex", { files: { "telltale.yaml": "budget: { maxToolCallsPerRun: 2 }" } });
    await session.run("ls", "a");
    writeFileSync(join(session.cwd, "telltale.yaml"), "budget: {");
    expect(await session.send(session.before(session.shell("pwd")))).toEqual({
      systemMessage: saying("last good one"),
    });
    expect(denialIn("codex", await session.run("id", "b"))).toContain("over the budget of 2");
  });
});

describe("the state", () => {
  test("is private and masked, stays in its folder, and goes when the session ends", async () => {
    const session = sessionOf("gemini-cli");
    const extra = { session_id: "../../elsewhere" };
    await session.send({ ...session.prompt(`Use ${FAKE_KEY}`), ...extra });
    for (let count = 0; count < 7; count++) await session.run(`login ${FAKE_KEY}`, `bad key ${FAKE_KEY}`, 1, extra);
    expect(filesOf(session)).toHaveLength(4);
    expect(statSync(join(session.home, "hooks")).mode & 0o777).toBe(0o700);
    for (const path of filesOf(session)) {
      expect(readFileSync(path, "utf8")).not.toContain(FAKE_KEY);
      expect(statSync(path).mode & 0o777).toBe(0o600);
    }
    await session.send({ hook_event_name: "SessionEnd", ...extra });
    expect(stateOf(session)).toBeUndefined();
  });

  test.each([
    ["cut off", (text: string) => text.slice(0, 200)],
    ["newer", (text: string) => text.replace("hook-2", "hook-3")],
    ["altered", (text: string) => text.replace('"calls":4', '"calls":5')],
  ])("starts afresh if it is %s", async (_, spoil) => {
    const session = sessionOf("codex");
    await loop(session, 4);
    writeFileSync(stateOf(session), spoil(readFileSync(stateOf(session), "utf8")));
    expect(await loop(session, 3)).toEqual([{}, {}, { hookSpecificOutput: expect.anything() }]);
    expect(session.faults).toEqual([saying("afresh")]);
  });

  test("does not grow with the turns that are over", async () => {
    const session = sessionOf("codex");
    const sizes = [];
    for (let turn = 1; turn <= 200; turn++) {
      await session.send(session.prompt("Go on"));
      await session.run(`cat ${turn}.txt`, "text", 0);
      sizes.push(statSync(stateOf(session)).size);
    }
    expect(sizes[199]).toBeLessThan(sizes[119] * 1.05);
  });

  test("of a session that never ended is removed after a week", async () => {
    const session = sessionOf("codex");
    await loop(session, 1);
    const old = stateOf(session);
    utimesSync(old, new Date(0), new Date(Date.now() - 8 * 86_400_000));
    await session.send({ ...session.prompt("Go"), session_id: "s2" });
    expect(stateOf(session)).not.toBe(old);
    expect(filesOf(session)).toHaveLength(3);
  });
});

test.each([
  ["no JSON", "{", ["codex"], "one JSON object"],
  ["no tool", { hook_event_name: "PreToolUse" }, ["codex"], "tool_name"],
  ["another client's event", { hook_event_name: "BeforeTool" }, ["codex"], "gemini-cli"],
  ["an unknown client", {}, ["claude"], "claude-code"],
])("%s is only told to the person", async (_, payload, args, cause) => {
  expect(await sessionOf("codex").send(payload, args)).toEqual({ systemMessage: saying(cause) });
});

test("the config in the manual loads, and keeps the hook from denying", async () => {
  const [, config] = /```yaml\n(.*?)```/s.exec(
    readFileSync(new URL("../../../docs/hooks.md", import.meta.url), "utf8"),
  );
  const session = sessionOf("codex", { files: { "telltale.yaml": config } });
  expect((await loop(session, 7)).at(-1)).toMatchObject({ hookSpecificOutput: { additionalContext: saying("ls") } });
  expect(session.faults).toEqual([]);
});
