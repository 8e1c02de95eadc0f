import { appendFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CLIENTS, sessionOf } from "../../../test/hook-clients.js";
import { serve } from "../../../test/serve.js";

const PRINTED = '<tool_call>\n{"name": "shell", "arguments": {"command": "ls"}}\n</tool_call>';

function transcribe({ rollout }, record: object) {
  appendFileSync(rollout, `${JSON.stringify(record)}\n`);
}

test.each(CLIENTS)("%s: a printed call is sent back once", async (client) => {
  const session = sessionOf(client);
  await session.send(session.prompt("List the files"));
  expect((await session.send(session.reply(PRINTED))).reason).toContain("Make the call through your tools");
  expect(await session.send(session.reply(PRINTED))).toEqual({ systemMessage: expect.stringContaining("never ran") });
});

test.each(CLIENTS)("%s: the nudge about compactions comes with the next result", async (client) => {
  const session = sessionOf(client);
  transcribe(session, {});
  await session.send(session.prompt("List the files"));
  for (let count = 0; count < 3; count++) {
    if (client === "gemini-cli") transcribe(session, { type: "user", content: "<state_snapshot>…</state_snapshot>" });
    else expect(await session.send({ hook_event_name: "PreCompact" })).toEqual({});
  }
  const call = session.shell("ls");
  const answers = [await session.send(session.before(call)), await session.finish(call, "a.txt")];
  expect(JSON.stringify(answers)).toContain("compacted 3 times");
});

test.each(["StopFailure", "SessionEnd"])("Claude Code's retries reach the server at %s", async (event) => {
  const { url, request } = await serve();
  const session = sessionOf("claude-code", { env: { TELLTALE_URL: url } });
  const retry = { type: "system", subtype: "api_error", error: { message: "500 Internal Server Error" } };
  await session.send(session.prompt("List the files"));
  transcribe(session, retry);
  transcribe(session, { type: "assistant", message: { content: "Looking." } });
  for (let count = 0; count < 10; count++) transcribe(session, retry);
  transcribe(session, { type: "assistant", isApiErrorMessage: true, message: { content: "API Error: 500" } });
  await session.send({ hook_event_name: event });
  expect((await request("GET", "/api/v1/findings")).body.items).toMatchObject([{ type: "error_storm", count: 10 }]);
});
