import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/node.js";
import { runNode } from "../e2e/running-node.js";
import { BIN, folderWith, ROOT } from "../e2e/telltale.js";
import { startReceiver } from "../receivers.js";
import { serve } from "../serve.js";
import { examples } from "./pages.js";

const blocks = (language: string) => examples(language, ["getting-started"]).map(({ code }) => code);
const [install, scan, explain, guard, start, watch, notify, resume, ...rest] = blocks("sh");

test("installs the file that this version packs, and has no step that is not tried below", () => {
  const { name, version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(install).toContain(`./${name}-${version}.tgz`);
  expect([start, ...rest]).toEqual(["telltale serve\n"]);
});

test("its steps lead from a scan to a paused agent and a webhook", { timeout: 120_000 }, async () => {
  const cwd = folderWith({ "agent.mjs": blocks("js")[0], "node_modules/.keep": "" });
  symlinkSync(ROOT, join(cwd, "node_modules", "agent-telltale"), "junction");
  symlinkSync(join(ROOT, "examples"), join(cwd, "examples"), "junction");
  /** What each line printed. The test's own server stands in for the one that is exported. */
  async function follow(block: string, url?: string): Promise<string[]> {
    const printed = [];
    for (const [, program, args] of block.matchAll(/^(telltale|node) (.*?) *(?:#.*)?$/gm)) {
      const command = [...(program === "node" ? [] : [BIN]), ...args.split(" ")];
      const { status, stdout, stderr } = await runNode(command, { cwd, env: { TELLTALE_URL: url } });
      expect(status, stderr).toBe(block === scan ? 1 : 0);
      printed.push(stdout);
    }
    return printed;
  }
  const ladder = "allow\nallow\nnudge\nnudge\nblock\nblock\nstop\n";

  expect(await follow(scan)).toEqual([expect.stringContaining(blocks("text")[0])]);
  await follow(explain);
  expect(existsSync(join(cwd, "report.html"))).toBe(true);
  expect(await follow(guard)).toEqual([ladder]);

  const first = await serve();
  expect(await follow(watch, first.url)).toEqual([
    ladder,
    expect.stringMatching(/^orders +running .*stuck/m),
    expect.stringMatching(/ · open\n +detectors stuck/),
  ]);
  await first.server.close();

  const receiver = await startReceiver();
  writeFileSync(join(cwd, "telltale.yaml"), blocks("yaml")[0].replace(/https:\S+/, receiver.url));
  const { url } = await serve({ ...loadConfig(join(cwd, "telltale.yaml")), server: { database: first.database } });
  expect(await follow(notify, url)).toEqual([
    expect.stringContaining("1 of 1 destination"),
    ladder,
    expect.stringMatching(/state +suspended/),
  ]);
  await expect
    .poll(() => receiver.requests.flatMap(({ json }) => (json.data.agent === "refunds" ? json.type : [])), {
      timeout: 30_000,
    })
    .toEqual(expect.arrayContaining(["health.anomaly", "process.suspended"]));
  expect(await follow(resume, url)).toEqual(["Resumed refunds.\n"]);
});
