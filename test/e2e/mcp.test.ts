import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as TaskClient } from "@modelcontextprotocol/sdk/client/index.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { adapterContract, type Driver, MAX_TURNS, noSendingBack } from "../adapter-contract.js";
import { serve } from "../serve.js";
import { BIN, folderWith, ROOT, telltale } from "./telltale.js";

const FILESYSTEM_SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const node = (script: string) => ["mcp", "--", process.execPath, "-e", script];

const driver: Driver = async ({ prompt, model, tools }) => {
  const { url, request } = await serve();
  const folder = folderWith();
  const heard = join(folderWith(), "heard.jsonl");
  // `tee` notes what really reaches the server.
  const server = ["sh", "-c", 'tee "$0" | "$1" "$2" "$3"', heard, process.execPath, FILESYSTEM_SERVER, folder];
  const client = new Client({ name: "test", version: "1" });
  const args = [BIN, "mcp", "--agent", "files", "--", ...server];
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args,
      env: { TELLTALE_URL: url },
      cwd: folder,
      stderr: "ignore",
    }),
  );
  await client.listTools();

  const told = [prompt];
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const { calls } = model(told[turn], turn);
    if (calls === undefined) break;
    for (const { tool, args } of calls) {
      try {
        writeFileSync(join(folder, args.path), tools[tool](args, turn));
      } catch {
        rmSync(join(folder, args.path), { force: true });
      }
    }
    const results = await Promise.all(
      calls.map(({ tool, args }) => client.callTool({ name: tool, arguments: { path: join(folder, args.path) } })),
    );
    told.push(results.flatMap(({ content }) => content.map(({ text }) => text)).join("\n"));
  }
  await client.close();

  const runs = await vi.waitUntil(
    async () => {
      const { items } = (await request("GET", "/api/v1/runs")).body;
      return items.length > 0 && items.every(({ status }) => status !== "open") && items;
    },
    { timeout: 30_000 },
  );
  const findings = (await request("GET", "/api/v1/findings")).body.items;
  const requests = readFileSync(heard, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  return {
    told,
    ran: requests
      .filter(({ method }) => method === "tools/call")
      .map(({ params }) => ({ tool: params.name, args: { path: basename(params.arguments.path) } })),
    runs: runs.map(({ run, status, failedToolCalls }) => ({
      status,
      findings: findings.filter((finding) => finding.run === run).map(({ type }) => type),
      failedCalls: failedToolCalls,
    })),
  };
};

adapterContract("MCP proxy", driver, {
  cannot: {
    halt: "A proxy can refuse calls, but cannot end the host's run",
    ...noSendingBack("A proxy never sees the reply"),
  },
});

const TASK_SERVER = `
import { InMemoryTaskStore } from "@modelcontextprotocol/sdk/experimental/tasks";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
const capabilities = { tasks: { requests: { tools: { call: {} } } } };
const server = new McpServer({ name: "ci", version: "1" }, { capabilities, taskStore: new InMemoryTaskStore() });
let builds = 0;
server.experimental.tasks.registerToolTask("build", { execution: { taskSupport: "required" } }, {
  async createTask({ taskStore }) {
    const task = await taskStore.createTask({ pollInterval: 5 });
    const result = { content: [{ type: "text", text: "Nothing to build." }], _meta: { builds: ++builds } };
    setTimeout(() => taskStore.storeTaskResult(task.taskId, "completed", result), 100);
    return { task };
  },
  getTask: ({ taskId, taskStore }) => taskStore.getTask(taskId),
  getTaskResult: ({ taskId, taskStore }) => taskStore.getTaskResult(taskId),
});
await server.connect(new StdioServerTransport());`;

test("the SDK's tasks are nudged and refused like other calls, however often they are polled", async () => {
  const client = new TaskClient({ name: "test", version: "1" });
  const args = [BIN, "mcp", "--", process.execPath, "--input-type=module", "-e", TASK_SERVER];
  const env = { HOME: folderWith() };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd: ROOT, stderr: "ignore" }));
  onTestFinished(() => client.close());
  await client.listTools();
  const endings = [];
  for (let count = 0; count < 5; count++) {
    for await (const { type, result, error } of client.experimental.tasks.callToolStream({ name: "build" })) {
      if (type === "result" || type === "error") endings.push(result ?? error);
    }
  }
  const [built, nudge] = [{ text: "Nothing to build." }, { text: expect.stringContaining("times in a row") }];
  expect(endings).toMatchObject([
    { content: [built] },
    { content: [built] },
    { content: [built, nudge] },
    { content: [built, nudge], _meta: { builds: 4 } },
    { content: [{ text: expect.stringContaining("Telltale blocked") }], isError: true },
  ]);
});

test("everything else passes through unchanged, in both directions", () => {
  const input =
    '{"jsonrpc":"2.0", "id":1.0,"method":"new/thing","params":{"n":123456789012345678901}}\r\nnot JSON\n\n[]\nno newline';
  expect(telltale(node("process.stdin.pipe(process.stdout)"), { input })).toEqual({
    status: 0,
    stdout: input,
    stderr: "",
  });
});

test("the server's exit code, log and environment are its own, except for Telltale's token", () => {
  const script = "console.error(process.env.MINE, process.env.TELLTALE_TOKEN); process.exit(3)";
  const env = { MINE: "kept", TELLTALE_TOKEN: "hush" };
  expect(telltale(node(script), { env })).toEqual({ status: 3, stdout: "", stderr: "kept undefined\n" });
});

test("a server that cannot be started is a clear error", () => {
  expect(telltale(["mcp", "--", "./no-such-server"])).toMatchObject({
    status: 2,
    stdout: "",
    stderr: expect.stringContaining("./no-such-server cannot be started: no such file"),
  });
});

test("the example is nudged, blocked and stopped", () => {
  const { stdout, status } = spawnSync(process.execPath, [join(ROOT, "examples/mcp-proxy.mjs")], {
    encoding: "utf8",
    cwd: folderWith(),
  });
  expect(stdout).toMatch(
    /^1\. MIT License\n2\. MIT License\n3\. MIT License\n +Telltale: .*\n5\. Telltale blocked.*\n7\. Telltale stopped/s,
  );
  expect(status).toBe(0);
});
