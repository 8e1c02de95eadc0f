import { expect, it } from "vitest";
import { clientDatabase } from "../../../../../test/client-database.js";
import { readPaths } from "../../../../../test/read-trace.js";
import { readTranscripts } from "../../../../../test/read-transcripts.js";
import { clientRecords } from "../../../../../test/valid-traces.js";

const OUTCOMES = ["bash 0", "bash 3", "read failed", "edit ok", "bash blocked", "invalid failed", "task unjudged"];
const sessions = clientRecords("opencode");

it("gives a run the version of its session", async () => {
  const { of } = await readTranscripts([{ ...sessions[0], info: { ...sessions[0].info, version: "1.2.3" } }]);
  expect(of("run_start")[0].version).toBe("1.2.3");
});

it("reads exported sessions, and joins a subagent's to its parent's", async () => {
  const { outcomes, of } = await readTranscripts(sessions);
  expect(outcomes).toEqual([...OUTCOMES, "bash 0"]);
  const [main, child] = of("run_start");
  expect([main.agent, child.parent]).toEqual(["opencode/shop", main.run]);
  expect(of("run_end")).toMatchObject([
    { reply: "Helper finished." },
    { reply: "All finished." },
    { status: "error", error: "Bad request" },
  ]);
  expect(of("model_response")[0]).toMatchObject({ model: "claude-sonnet-4-5", inputTokens: 1000, costUsd: 0.00375 });
});

it("reads what a headless run prints", async () => {
  const { outcomes, of } = await readTranscripts(clientRecords("opencode-run"));
  expect([outcomes, of("run_end")]).toMatchObject([OUTCOMES, [{ reply: "All finished." }]]);
});

it("reads the same from a database that is in use, and only its recent sessions", async () => {
  const messages = sessions.flatMap((session) => session.messages);
  const path = clientDatabase({
    session: sessions.map(({ info }, index) => ({
      id: info.id,
      parent_id: info.parentID ?? null,
      directory: info.directory,
      time_created: index,
      time_updated: index,
    })),
    message: messages.map(({ info }) => ({
      id: info.id,
      session_id: info.sessionID,
      time_created: info.time.created,
      data: JSON.stringify(info),
    })),
    part: messages.flatMap(({ info, parts }) =>
      parts.map((part) => ({ id: part.id, message_id: info.id, data: JSON.stringify(part) })),
    ),
  });
  expect(await readPaths([path])).toMatchObject({ problems: [], events: (await readTranscripts(sessions)).events });
  expect((await readPaths([path], { modifiedSince: 2 })).events.map(({ type }) => type)).toEqual([
    "run_start",
    "error",
    "run_end",
  ]);
});

it("refuses a database of another program", async () => {
  const { problems } = await readPaths([clientDatabase({ orders: [{ id: 1 }] })]);
  expect(problems).toMatchObject([{ message: expect.stringContaining("SQLite database of no known client") }]);
});

it("keeps a compaction and the client's own prompts within the run", async () => {
  const message = (info, ...parts) => ({ info, parts });
  const { types, of } = await readTranscripts([
    message({ role: "user" }, { type: "text", text: "Go" }),
    message({ role: "user" }, { type: "compaction" }),
    message({ role: "assistant", summary: true }, { type: "text", text: "Summary" }),
    message({ role: "user" }, { type: "text", text: "Continue", synthetic: true }),
    message({ role: "assistant", error: { name: "MessageAbortedError" } }),
  ]);
  expect([types, of("run_end")[0].status]).toEqual([["run_start", "compaction", "run_end"], "cancelled"]);
});
