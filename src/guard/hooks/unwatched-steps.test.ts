import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { denialIn, sessionOf } from "../../../test/hook-clients.js";
import { serve } from "../../../test/serve.js";

const RED = ["npm test", "Tests: 2 failed, 9 passed, 11 total", 1] as const;

function fileOf({ home }, kind: string): string {
  const folder = join(home, "hooks");
  return join(
    folder,
    readdirSync(folder).find((name) => name.startsWith(kind) && name.endsWith(".state")),
  );
}

/** Sends a payload while a live process, this one, holds the session's lock. */
async function sendLockedOut(session, payload: object) {
  const lock = `${fileOf(session, "session")}.lock`;
  writeFileSync(lock, String(process.pid));
  expect(await session.send(payload)).toEqual({ systemMessage: expect.stringContaining("was not watched") });
  rmSync(lock);
}

async function forwarded() {
  const { url, request } = await serve();
  const session = sessionOf("gemini-cli", { env: { TELLTALE_URL: url } });
  const runs = async () => (await request("GET", "/api/v1/runs")).body.items.reverse();
  await session.send(session.prompt("Fix it"));
  await session.run(...RED);
  return { session, runs };
}

test("after a green run that got no turn, the true reply is let through, and the server knows at once", async () => {
  const { session, runs } = await forwarded();
  const rerun = session.shell("npm test");
  await session.send(session.before(rerun));
  await sendLockedOut(session, session.after(rerun, "Tests: 11 passed, 11 total", 0));
  expect(await runs()).toMatchObject([{ status: "open", incomplete: true }]);
  expect(await session.send(session.reply("All tests pass."))).toEqual({});

  await session.send(session.prompt("Once more"));
  await session.run(...RED);
  expect(JSON.stringify(await session.send(session.reply("All tests pass.")))).toContain("2 failures");
  expect((await runs()).map(({ incomplete, worst }) => [incomplete, worst])).toEqual([
    [true, undefined],
    [undefined, undefined],
  ]);
});

test("a call is not denied across a step that could not be read", async () => {
  const session = sessionOf("gemini-cli");
  for (let count = 0; count < 4; count++) await session.run("ls", "a");
  await session.send({ hook_event_name: "BeforeTool" });
  expect(session.faults).toEqual([expect.stringContaining("was not watched")]);
  expect(denialIn("gemini-cli", await session.run("ls", "a"))).toBeUndefined();
});

test.each([
  ["damaged", (path: string) => writeFileSync(path, "torn")],
  ["deleted", (path: string) => rmSync(path)],
])("if the session's state is %s, its run is ended, and both parts are incomplete", async (_, lose) => {
  const { session, runs } = await forwarded();
  lose(fileOf(session, "session"));
  await session.run("ls", "a");
  await session.send(session.reply("Done."));
  expect(await runs()).toMatchObject([
    { status: "cancelled", incomplete: true },
    { status: "ok", incomplete: true },
  ]);
});

test("if the outbox is lost with a green run in it, the run is incomplete", async () => {
  const { url, request } = await serve({ server: { tokens: { admin: "admin-0123456789" } } });
  const session = sessionOf("gemini-cli", { env: { TELLTALE_URL: url, TELLTALE_TOKEN: "admin-0123456789" } });
  await session.run(...RED);
  session.env.TELLTALE_TOKEN = "wrong-0123456789";
  await session.run("npm test", "Tests: 11 passed, 11 total");
  await session.run("ls", "a");
  writeFileSync(fileOf(session, "outbox"), "torn");
  session.env.TELLTALE_TOKEN = "admin-0123456789";
  await session.send(session.reply("All tests pass."));
  const { body } = await request("GET", "/api/v1/runs", undefined, { authorization: "Bearer admin-0123456789" });
  expect(body.items.map(({ status, incomplete, worst }) => [status, incomplete, worst])).toEqual([
    ["ok", true, undefined],
  ]);
});

test.each([
  ["is cut short", '"Tests: 11 pa'],
  ["is too large", `"${"x".repeat(2 ** 26)}"}`],
])("after a green run whose payload %s, the true reply is let through", async (_name, ending) => {
  const session = sessionOf("claude-code");
  await session.send(session.prompt("Fix it"));
  await session.run(...RED);
  await session.send(`{"session_id":"s1","hook_event_name":"PostToolUse","tool_response":${ending}`);
  expect(await session.send(session.reply("All tests pass."))).toEqual({});
});
