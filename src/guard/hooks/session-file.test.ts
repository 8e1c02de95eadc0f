import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, folderWith } from "../../../test/e2e/telltale.js";
import { batchEnd, PAYLOADS, sessionOf } from "../../../test/hook-clients.js";
import { serve } from "../../../test/serve.js";

/** Kills its process before the change to a file whose number is in `KILL_AT`. */
const KILLER = `
  const fs = require("node:fs");
  let changes = 0;
  for (const name of ["writeFileSync", "renameSync", "unlinkSync", "rmSync"]) {
    const change = fs[name];
    fs[name] = (...args) => {
      if (++changes === Number(process.env.KILL_AT)) process.kill(process.pid, "SIGKILL");
      return change(...args);
    };
  }`;

const { prompt, before, after } = PAYLOADS["claude-code"];
const CALL = { id: "c1", tool: "Bash", args: { command: "ls" } };
const API_ERROR = { type: "assistant", isApiErrorMessage: true, message: { content: "Overloaded" } };
const END = { hook_event_name: "SessionEnd" };
const [START, RESULT] = [[prompt("Go"), before(CALL)], after(CALL, "a")];

async function isKilled({ cwd, home, env, rollout }, payload: object, point: number): Promise<boolean> {
  const killer = join(folderWith({ "killer.cjs": KILLER }), "killer.cjs");
  const hook = spawn(process.execPath, ["--require", killer, BIN, "hook", "claude-code"], {
    env: { ...env, TELLTALE_HOME: home, KILL_AT: String(point) },
    stdio: ["pipe", "ignore", "ignore"],
  });
  hook.stdin.end(JSON.stringify({ session_id: `s${point}`, cwd, transcript_path: rollout, ...payload }));
  const [exitCode] = await once(hook, "close");
  return exitCode !== 0;
}

test.each([
  { killed: RESULT, earlier: START, later: [batchEnd([CALL, "a"]), END] },
  { killed: { hook_event_name: "StopFailure", error: "overloaded" }, earlier: [...START, RESULT], later: [END] },
  { killed: END, earlier: [...START, RESULT], later: [END] },
])(
  "wherever $killed.hook_event_name is killed, the server gets each event once",
  async ({ earlier, killed, later }) => {
    const { url, request } = await serve();
    let point = 0;
    for (let wasKilled = true; wasKilled; ) {
      const session_id = `s${++point}`;
      const session = sessionOf("claude-code", { env: { TELLTALE_URL: url } });
      session.clock.now -= earlier.length;
      for (const payload of earlier) await session.send({ ...payload, session_id });
      writeFileSync(session.rollout, `${JSON.stringify(API_ERROR)}\n`);
      wasKilled = await isKilled(session, killed, point);
      session.clock.now = Date.now();
      for (const payload of later) await session.send({ ...payload, session_id });

      const runs = (await request("GET", `/api/v1/runs?session=${session_id}`)).body.items;
      expect(runs, `at point ${point}`).toMatchObject([{ status: "error", toolCalls: 1 }]);
      const { timeline } = (await request("GET", `/api/v1/runs/${encodeURIComponent(session.agent)}/${runs[0].run}`))
        .body;
      // A result that only the batch's end has told is followed by a gap.
      const types = timeline.map(({ event }) => event.type).filter((type) => type !== "gap" || killed !== RESULT);
      expect(types, `at point ${point}`).toEqual(["run_start", "tool_call", "tool_result", "run_end"]);
      expect(session.faults).toEqual([]);
    }
    // The session and the outbox are each locked, written, renamed and unlocked.
    expect(point).toBeGreaterThan(8);
  },
);
