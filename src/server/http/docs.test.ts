import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { Command } from "commander";
import { expect, test } from "vitest";
import { ROOT } from "../../../test/e2e/telltale.js";
import { describeWithPrograms } from "../../../test/programs.js";
import { serve } from "../../../test/serve.js";
import { defineServe } from "../../cli/server/serve-command.js";
import { STATUS_OF } from "./refusal.js";
import { ROUTES } from "./routes/routes.js";

const [SERVER_PAGE, API_PAGE] = ["server.md", "api.md"].map((name) => readFileSync(join(ROOT, "docs", name), "utf8"));

/** Runs the pages' examples that open so, in order and against `url`, and gives what each printed. */
async function runExamples(opening: RegExp, program: string, url: string, env = {}): Promise<string[]> {
  const blocks = [...(SERVER_PAGE + API_PAGE).matchAll(/^```\w+\n(.*?)^```/gms)].map(([, code]) => code);
  const printed = [];
  for (const code of blocks.filter((block) => opening.test(block))) {
    const args = ["-c", code.replaceAll("http://127.0.0.1:4318", url)];
    printed.push((await promisify(execFile)(program, args, { env: { PATH: process.env.PATH, ...env } })).stdout);
  }
  return printed;
}

describeWithPrograms(["curl", "python3"], "the examples", () => {
  test("with curl send a run, find it stuck, silence a tool and change its threshold", async () => {
    const { url } = await serve();
    expect((await runExamples(/^curl/, "sh", url)).map((text) => JSON.parse(text))).toMatchObject([
      { accepted: 8, rejected: [], findings: [{ type: "stuck" }] },
      { items: [{ type: "stuck", agent: "shop" }] },
      { tool: "query_db", reason: "failover" },
      { name: "shop", health_updated: true },
    ]);
  });

  test("in Python get a nudge and learn of the pause", async () => {
    const env = { TELLTALE_INGEST_TOKEN: "send" };
    const { url } = await serve({ health: { onAnomaly: "pause" } }, { env });
    expect(await runExamples(/^import json/, "python3", url, env)).toEqual([
      expect.stringMatching(/^nudge .*search.*'orders': {'state': 'suspended'/s),
    ]);
  });
});

test("the pages name every route, parameter, error and flag", () => {
  for (const { method, path, query } of ROUTES) {
    const name = `\`${`${method} ${path.replace("/api/v1/processes/{name}", "")}`.trim()}\``;
    const row = API_PAGE.split("\n").find((line) => line.startsWith("|") && line.includes(name));
    expect(row, name).toBeDefined();
    for (const parameter of Object.keys(query?.shape ?? {})) expect(row).toContain(`\`${parameter}`);
  }
  for (const [code, status] of Object.entries(STATUS_OF)) expect(API_PAGE).toContain(`| ${status} | \`${code}\` |`);
  const program = new Command();
  defineServe(program, () => undefined);
  for (const { long } of program.commands[0].options) expect(SERVER_PAGE).toContain(`| \`${long}\` `);
});
