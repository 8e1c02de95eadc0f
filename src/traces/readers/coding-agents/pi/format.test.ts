import { expect, it } from "vitest";
import { clientDatabase } from "../../../../../test/client-database.js";
import { readPaths } from "../../../../../test/read-trace.js";
import { readTranscripts } from "../../../../../test/read-transcripts.js";
import { clientRecords } from "../../../../../test/valid-traces.js";

const records = clientRecords("pi");
const entry = (message) => ({ type: "message", message });
const used = (name, args, text, details) => [
  entry({ role: "assistant", stopReason: "toolUse", content: [{ type: "toolCall", id: text, name, arguments: args }] }),
  entry({ role: "toolResult", toolCallId: text, content: [{ type: "text", text }], details }),
];

it("reads the client's own session, and counts a fork's copy once", async () => {
  const { outcomes, of } = await readTranscripts({
    "a.jsonl": records,
    "fork.jsonl": [{ ...records[0], id: "fork" }, ...records.slice(1)],
  });
  expect(outcomes).toEqual(["bash 0", "bash 3", "read failed"]);
  expect(of("run_end")).toMatchObject([{ agent: "pi/shop", reply: "All finished." }]);
  expect(of("model_response")[0]).toMatchObject({ model: "m", inputTokens: 1000, outputTokens: 50 });
});

it("says that a fork's own turn follows the turns that it copied", async () => {
  const fork = [{ ...records[0], id: "fork" }, ...records.slice(1), entry({ role: "user", content: "More" })];
  const { of } = await readTranscripts({ "a.jsonl": records, "fork.jsonl": fork });
  expect(of("run_start").map(({ hasHistory }) => hasHistory)).toEqual([undefined, true]);
});

it("names an OpenClaw agent after its folder, follows its jobs, and leaves out its copies of replies", async () => {
  const { outcomes, of } = await readTranscripts({
    "agents/support/sessions/a.jsonl": [
      records[0],
      entry({ role: "user", content: "Test it" }),
      ...used("exec", { command: "npm test" }, "Still running", { status: "running", sessionId: "j" }),
      ...used("process", { action: "poll" }, "1 failed\n\nProcess exited with code 1.", {
        status: "failed",
        sessionId: "j",
      }),
      entry({ role: "assistant", stopReason: "error", errorMessage: "429" }),
      entry({
        role: "assistant",
        stopReason: "stop",
        provider: "openclaw",
        content: [{ type: "text", text: "Sorry" }],
      }),
    ],
  });
  expect(outcomes).toEqual(["exec running", "process 1"]);
  expect(of("tool_result")[1]).toMatchObject({ job: "j", output: "1 failed" });
  expect(of("run_end")).toMatchObject([{ agent: "openclaw/support", status: "error", error: "429" }]);
});

it("reads OpenClaw's database, with its compressed rows", async () => {
  /** A zstd frame of one block that is stored as it is. */
  const frame = (text) => {
    const header = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58, 0, 0, 0]);
    header.writeUIntLE(Buffer.byteLength(text) * 8 + 1, 6, 3);
    return Buffer.concat([header, Buffer.from(text)]);
  };
  const rows = records
    .map((record) => JSON.stringify(record))
    .map((json, seq) => ({
      session_id: records[0].id,
      seq,
      created_at: 1,
      event_json: seq % 2 ? null : json,
      event_zstd: seq % 2 ? frame(json) : null,
    }));
  const { problems, events } = await readPaths([clientDatabase({ transcript_events: rows })]);
  expect([problems, events]).toEqual([[], (await readTranscripts(records)).events]);
});
