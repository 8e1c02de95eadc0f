import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { startReceiver } from "../receivers.js";
import { runNode } from "./running-node.js";
import { BIN, folderWith } from "./telltale.js";

test("the demo gives way on a taken port, ignores the user's settings, and leaves nothing after Ctrl-C", async () => {
  // If this fails, the port is taken anyway.
  const squatter = createServer().listen(4318, "127.0.0.1");
  await once(squatter, "listening").catch(() => undefined);
  onTestFinished(() => void squatter.close());
  const pager = await startReceiver();
  const home = folderWith({ "telltale.yaml": `notifications: [{ url: "${pager.url}" }]` });
  const env = { HOME: home, TMPDIR: home, TELLTALE_HOME: home, TELLTALE_TOKEN: "mine", TELLTALE_DATABASE_URL: "my.db" };
  const child = spawn(process.execPath, [BIN, "demo"], { cwd: home, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  await expect.poll(() => output, { timeout: 40_000 }).toContain("Ctrl-C");
  const greeting = output;
  const [url] = /http:\S+/.exec(output);
  expect(url).not.toContain(":4318/");
  expect(await (await fetch(`${url}api/v1/access`)).json()).toMatchObject({ demo: true, needsToken: false });
  expect(await (await fetch(url)).text()).toMatch(/^<!doctype html>/i);
  child.kill("SIGINT");
  expect(await once(child, "close")).toEqual([0, null]);
  expect([output, readdirSync(home), pager.requests]).toEqual([greeting, ["telltale.yaml"], []]);
});

test("a port that was asked for and is taken, or is none, is an error", async () => {
  const { port } = await startReceiver();
  const failure = (text: string) => ({ status: 2, stderr: expect.stringContaining(text) });
  expect(await runNode([BIN, "demo", "--port", String(port)])).toMatchObject(failure("already in use"));
  expect(await runNode([BIN, "demo", "--port", "web"])).toMatchObject(failure("--port must be"));
});
