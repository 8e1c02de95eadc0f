import { readFileSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { serve, stuckRun } from "../serve.js";
import { commandFor } from "./running-node.js";
import { folderWith } from "./telltale.js";

async function fleet(config: object = {}, events = [...stuckRun("orders", "r1"), ...stuckRun("billing", "r1")]) {
  const { url, request } = await serve(config);
  await request("POST", "/api/v1/events", events);
  const get = async (path: string) => (await request("GET", `/api/v1/${path}`)).body;
  const cwd = folderWith();
  const run = commandFor(url, { cwd });
  const json = async (...args: string[]) => JSON.parse((await run([...args, "--format", "json"])).stdout);
  const [{ id }] = (await get("incidents?agent=orders")).items;
  return { run, json, get, request, cwd, id };
}

test("an incident is acknowledged and resolved by the start of its id, in the user's name", async () => {
  const { run, json, get, id } = await fleet();
  const start = id.slice(0, 6);
  expect((await run(["incidents", "ack", start])).stdout).toContain("is now acknowledged");
  expect((await get(`incidents/${id}`)).acknowledged.by).toBe(userInfo().username);
  expect((await run(["incidents", "ack", start])).stdout).toContain("was already acknowledged");
  const resolved = await json("incidents", "resolve", start, "--by", "ana", "--note", "fixed");
  expect(resolved).toMatchObject({ id, resolved: { how: "person", by: "ana", note: "fixed" } });
  expect((await json("incidents")).incidents).toMatchObject([{ agent: "billing" }]);
  expect((await json("incidents", "--state", "resolved")).incidents).toMatchObject([{ id }]);
  expect(await run(["incidents", "ack", start])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("resolved"),
  });
});

test("an id that fits no incident, or several, changes nothing", async () => {
  const agents = ["orders", ...Array.from({ length: 36 }, (_, index) => `agent${index}`)];
  const { run, get } = await fleet(
    {},
    agents.flatMap((agent) => stuckRun(agent, "r1")),
  );
  const starts = (await get("incidents")).items.map(({ id }) => id[0]);
  const shared = starts.find((start, index) => starts.indexOf(start) < index);
  expect((await run(["incidents", "resolve", shared])).stderr).toContain("give more of the id");
  expect(await run(["incidents", "resolve", ""])).toMatchObject({ status: 2, stdout: "" });
  expect((await get("incidents?state=resolved")).items).toEqual([]);
});

test("a false alarm prints its change and preview, and changes the config only with --apply", async () => {
  const { run, get, request, id } = await fleet();
  const { stdout } = await run(["incidents", "false-alarm", id]);
  expect(stdout).toMatch(/orders:\n +tools:\n +search:\n +kind: poll\n.*runs with an alarm +1 +0\n/s);
  expect((await get("processes/orders/config")).overrides).toEqual({});
  await run(["incidents", "false-alarm", id, "--apply"]);
  await request("POST", "/api/v1/events", [...stuckRun("orders", "r2"), ...stuckRun("billing", "r2")]);
  expect((await get("incidents?state=open")).items).toMatchObject([{ agent: "billing", runs: 2 }]);
});

test("the exported labels fit a config to the user's own traces", async () => {
  const { run, json, cwd, id } = await fleet();
  await run(["incidents", "false-alarm", id]);
  await run(["incidents", "labels", "-o", "labels.jsonl"]);
  const events = [...stuckRun("orders", "r1"), ...stuckRun("billing", "r1")];
  writeFileSync(join(cwd, "own.jsonl"), events.map((event) => JSON.stringify(event)).join("\n"));
  const suggestion = await json("backtest", "own.jsonl", "--labels", "labels.jsonl", "--suggest");
  expect(suggestion).toMatchObject({ good: { total: 1, before: 1, after: 0 }, problems: [] });
  expect(suggestion.yaml).toContain("stuckThreshold: 4");
});

test("the exported runs give the server's findings, also if it keeps no payloads", async () => {
  const pages = Array.from({ length: 600 }, (_, page) => [
    { type: "tool_call", tool: "read_page", args: { page } },
    { type: "tool_result", output: `page ${page}` },
  ]);
  const [start, ...rest] = stuckRun("orders", "r1");
  const child = [{ type: "run_start", parent: "r1" }, { type: "run_end" }].map((event) => ({ ...event, run: "sub" }));
  const events = [
    start,
    ...[...pages.flat(), ...child].map((event) => ({ agent: "orders", run: "r1", ...event })),
    ...rest,
  ];
  const { run, json, get, cwd, id } = await fleet({ capture: "none" }, events);
  await run(["incidents", "false-alarm", id]);
  const { stderr } = await run(["incidents", "labels", "-o", "labels.jsonl", "--traces", "runs.jsonl"]);
  expect(stderr).toBe("Wrote 1 label.\nWrote the events of 2 runs.\n");
  expect(readFileSync(join(cwd, "runs.jsonl"), "utf8")).not.toContain("mug");
  const outline = ({ type, run, count }) => ({ type, run, count });
  expect((await json("scan", "runs.jsonl")).findings.map(outline)).toEqual((await get("findings")).items.map(outline));
  expect((await json("backtest", "runs.jsonl", "--labels", "labels.jsonl")).traces).toMatchObject({
    success: 1,
    unknown: 0,
  });
});

test("a silence is made, shown on its incident, and ended", async () => {
  const { run, json } = await fleet();
  const scope = ["--agent", "orders", "--detector", "stuck", "--tool", "search"];
  const { id, createdAt, until } = await json("silences", "add", ...scope, "--for", "2h", "--reason", "known");
  expect(Date.parse(until) - Date.parse(createdAt)).toBe(7_200_000);
  expect((await run(["incidents"])).stdout.match(/\w+(?= +medium +open, silenced)/g)).toEqual(["orders"]);
  expect((await run(["silences", "end", id.slice(0, 4)])).stdout).toContain(
    "agent orders, detector stuck, tool search",
  );
  expect((await run(["silences"])).stdout).toBe("No silences.\n");
});

test.each([
  [["--for", "1h"], "name an --agent"],
  [["--agent", "orders", "--for", "2"], "has no unit"],
  [["--detector", "stuk", "--for", "1h"], 'did you mean "stuck"'],
])("silences add %j is refused", async (args, reason) => {
  const { run, get } = await fleet();
  const stderr = expect.stringContaining(reason);
  expect(await run(["silences", "add", ...args, "--reason", "known"])).toMatchObject({ status: 2, stderr });
  expect((await get("silences")).items).toEqual([]);
});
