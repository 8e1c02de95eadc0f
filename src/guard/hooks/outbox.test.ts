import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { FAKE_KEY } from "../../../test/fake-secrets.js";
import { batchEnd, denialIn, sessionOf } from "../../../test/hook-clients.js";
import { startReceiver } from "../../../test/receivers.js";
import { serve } from "../../../test/serve.js";
import { Outbox } from "./outbox.js";

const END = { hook_event_name: "SessionEnd" };

/** A server that refuses all, so that its last request holds every event so far. */
async function refusing() {
  const bodies: object[][] = [];
  const { url } = await startReceiver(({ body }) => {
    bodies.push(JSON.parse(body));
    return 503;
  });
  return { url, bodies };
}

test("a pause denies the very next call, and a resume frees the next prompt", async () => {
  const { url, request } = await serve();
  const session = sessionOf("claude-code", { env: { TELLTALE_URL: url } });
  const process = `/api/v1/processes/${encodeURIComponent(session.agent)}`;
  await session.run("ls", "a");
  expect((await request("POST", `${process}/suspend`, { reason: "for a look" })).status).toBe(200);
  const stopped = await session.run("pwd", "/shop");
  expect(denialIn("claude-code", stopped)).toContain("for a look");
  expect(await session.send(session.prompt("Go on"))).toMatchObject({ continue: false });
  await request("POST", `${process}/resume`);
  expect(await session.send(session.prompt("Go on"))).toEqual({});
  expect(await session.run("pwd", "/shop")).toEqual({});
});

test("what could not be sent goes with a later call, masked and under the same ids", async () => {
  const { url, bodies } = await refusing();
  const session = sessionOf("codex", { env: { TELLTALE_URL: url } });
  expect(await session.send(session.prompt(`Use ${FAKE_KEY}`))).toEqual({ systemMessage: expect.any(String) });
  expect(await session.run("ls", "a")).toEqual({});
  expect(bodies.at(-1).map(({ type }) => type)).toEqual(["run_start", "tool_call", "tool_result"]);
  expect(bodies.at(-1)[0]).toEqual({ ...bodies[0][0], id: expect.any(String), agent: "codex/shop" });
  expect(JSON.stringify(bodies)).not.toContain(FAKE_KEY);
});

test("events that waited reach the server once it takes them, and are then forgotten", async () => {
  const token = "a-token-that-is-long-enough-1234567890";
  const { url, request } = await serve({ server: { tokens: { admin: token } } });
  const session = sessionOf("gemini-cli", { env: { TELLTALE_URL: url } });
  await session.run("ls", "a");
  session.env.TELLTALE_TOKEN = token;
  await session.send(session.reply("There is one file."));
  await session.send(END);
  const { body } = await request("GET", "/api/v1/runs", undefined, { authorization: `Bearer ${token}` });
  expect(body.items).toMatchObject([{ status: "ok", toolCalls: 1 }]);
  const outbox = readdirSync(join(session.home, "hooks")).find((name) => name.startsWith("outbox"));
  expect(readFileSync(join(session.home, "hooks", outbox), "utf8")).toContain('"events":[]');
});

test("a silent server is left alone for a minute", async () => {
  const { url } = await startReceiver(() => undefined);
  const session = sessionOf("codex", { env: { TELLTALE_URL: url }, timeoutMs: 50 });
  for (const command of ["ls", "pwd", "id"]) await session.run(command, "a");
  expect(session.faults).toEqual([expect.stringContaining("did not answer")]);
  session.clock.now += 61_000;
  await session.run("date", "b");
  expect(session.faults).toHaveLength(2);
});

const waiting = (id: string, fields: object) => ({ id, json: JSON.stringify({ agent: "bot", id, ...fields }) });

test("in a full outbox the oldest events leave a gap", async () => {
  const { url, bodies } = await refusing();
  const faults: string[] = [];
  const outbox = new Outbox(folderWith(), "bot", { url }, (fault) => faults.push(fault));
  const types = ["run_start", ...Array(2002).fill("note")];
  outbox.add(
    "s1",
    types.map((type, id) => waiting(String(id), { type, run: "r1" })),
    ["r1"],
  );
  await outbox.exchange(0, false);
  expect(bodies[0].slice(0, 3).map(({ type }) => type)).toEqual(["run_start", "gap", "note"]);
  expect(faults[0]).toContain("dropped");
});

test("events that another hook has added are not added again, but sent, and once sent they stay gone", async () => {
  const { url } = await serve();
  const folder = folderWith();
  const open = () => new Outbox(folder, "bot", { url, timeoutMs: 30_000 }, expect.unreachable);
  const events = [waiting("a", { type: "heartbeat" })];
  const [first, second] = [open(), open()];
  first.add("s1", events, []);
  first.add("s2", [waiting("b", { type: "heartbeat" })], []);
  second.add("s1", events, []);
  expect(second.contact.waiting).toBe(2);
  await second.exchange(0, true);
  open().add("s1", events, []);
  expect(open().contact.waiting).toBe(0);
});

test("a wrong URL does not switch the guard off", async () => {
  const session = sessionOf("codex", { env: { TELLTALE_URL: "no url" } });
  for (let count = 0; count < 4; count++) await session.run("ls", "a");
  expect(denialIn("codex", await session.run("ls", "a"))).toContain("blocked");
  expect(session.faults[0]).toContain("http://");
});

test("refusals, subagents, interrupts and API errors become the right events", async () => {
  const { url, bodies } = await refusing();
  const { send, prompt, before, after, shell } = sessionOf("claude-code", { env: { TELLTALE_URL: url } });
  const [refused, cut] = [shell("rm -r stock"), shell("sleep 99")];
  await send({ ...prompt("One"), prompt_id: "p1" });
  await send({ ...prompt("And hurry"), prompt_id: "p1" });
  await send(before(refused));
  await send(batchEnd([refused, "The user doesn't want to proceed with this."]));
  await send({ hook_event_name: "SubagentStart", agent_id: "a" });
  await send(before(cut));
  await send({ ...after(cut, "", 130), is_interrupt: true });
  await send(batchEnd([cut, "Interrupted by user"]));
  await send(prompt("Two"));
  await send(prompt("Three"));
  await send({ hook_event_name: "StopFailure", error: "overloaded" });
  await send(END);
  const events = bodies.at(-1);
  const [main, cancelled] = [events[0].run, { type: "run_end", status: "cancelled" }];
  expect(events).toMatchObject([
    ...[{ input: "One" }, { type: "user_message" }, { call: refused.id }, { call: refused.id, blocked: true }],
    ...[{ parent: main }, { call: cut.id }, { blocked: true }, cancelled, { ...cancelled, run: main }],
    ...[{ input: "Two" }, cancelled, { input: "Three" }, { status: "error", error: "overloaded" }],
  ]);
});

test("a server that is down is told of once, and a redirect is not followed", async () => {
  const { url, server } = await serve();
  await server.close();
  const down = sessionOf("codex", { env: { TELLTALE_URL: url } });
  expect(await down.send(down.prompt("Go"))).toEqual({ systemMessage: expect.stringContaining("ECONNREFUSED") });
  expect(await down.run("ls", "a")).toEqual({});

  const elsewhere = await startReceiver();
  const moved = await startReceiver((_, response) => void response.writeHead(307, { location: elsewhere.url }).end());
  const session = sessionOf("codex", { env: { TELLTALE_URL: moved.url } });
  await session.send(session.prompt("Go"));
  expect([session.faults, elsewhere.requests]).toEqual([[expect.stringContaining("redirect")], []]);
});
