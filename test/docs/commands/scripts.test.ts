// The blocks of shell whose lines depend on each other, and the files that pages show for them.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startScriptedModel } from "../../../examples/scripted-model.mjs";
import { OrchestrationClient } from "../../../src/index.js";
import { ROOT } from "../../e2e/telltale.js";
import { POSTGRES_PASSWORD } from "../../postgres.js";
import { describeWithPostgres, describeWithPrograms } from "../../programs.js";
import { serve } from "../../serve.js";
import { block } from "../pages.js";
import { serveStuck } from "./backup-trials.js";
import { openTerminal } from "./terminal.js";

const SOON = { timeout: 30_000 };

/** Waits for the first run of a process to end well. */
async function replyOf(client: OrchestrationClient, name: string) {
  const results = async () => (await client.getJournal(name, { type: "invocation_result" })).entries;
  await expect.poll(results, SOON).toMatchObject([{ data: { status: "ok" } }]);
  return (await results())[0].data.response;
}

describeWithPrograms(["curl", "python3"], "the manifests of the manual", () => {
  /** Serves them beside the programs that they name, with a scripted model for OpenAI and for Ollama. */
  async function served(line: string, script: unknown[], files: object = {}) {
    const model = await startScriptedModel(script);
    onTestFinished(model.close);
    const { start } = openTerminal({
      env: { OPENAI_BASE_URL: model.baseUrl, OPENAI_API_KEY: "scripted" },
      files: {
        "inbox.agent": block("manifests yaml 1"),
        "inbox.py": 'import json, sys\nprint("You asked:", json.load(sys.stdin)["payload"])',
        "orders.agent": block("manifests yaml 2"),
        "find_order.py": 'import json, sys\nprint("Order", json.load(sys.stdin)["number"], "has shipped.")',
        "digest.agent": block("manifests yaml 3").replace(/http:\S+/, model.baseUrl),
        ...files,
      },
    });
    const { url } = await start(line);
    return { url, model, client: new OrchestrationClient({ url }) };
  }

  test("the program answers curl's trigger, and the local model answers too", async () => {
    const [serveLine, curlLine] = block("runtime sh 1").split("\n");
    const { url, client } = await served(serveLine, ["Make today count."]);
    await openTerminal({ url }).run(curlLine);
    await client.triggerProcess("digest", { payload: "Write a motto." });
    expect(await replyOf(client, "inbox")).toBe("You asked: Any news?");
    expect(await replyOf(client, "digest")).toBe("Make today count.");
  });

  test("the model calls its tool, and a program sends its event with curl", async () => {
    const script = [{ toolCalls: [{ name: "find_order", args: { number: "17" } }] }, "It is on its way."];
    const { client, model } = await served("telltale serve orders.agent sender.agent", script, {
      // The run's own listener is at this script's TELLTALE_URL.
      "send.sh": block("manifests sh 1"),
      "sender.agent": { name: "sender", command: ["sh", "send.sh"] },
    });
    for (const name of ["orders", "sender"]) await client.triggerProcess(name, { payload: "Where is order 17?" });
    expect(await replyOf(client, "orders")).toBe("It is on its way.");
    expect(model.requests[1].messages.at(-1).content).toContain("Order 17 has shipped.");
    expect(JSON.parse(await replyOf(client, "sender"))).toMatchObject({ accepted: 1, rejected: [] });
  });
});

test("OpenTelemetry's variables lead its exporter to the server, with the token and the agent's name", async () => {
  const { url } = await serve({ server: { spanHold: 0, tokens: { ingest: "send", read: "look" } } });
  const exporter = `const require = (await import("node:module")).createRequire(${JSON.stringify(join(ROOT, "package.json"))});
    const { OTLPTraceExporter } = require("@opentelemetry/exporter-trace-otlp-proto");
    const { NodeTracerProvider, SimpleSpanProcessor } = require("@opentelemetry/sdk-trace-node");
    const { detectResources, envDetector } = require("@opentelemetry/resources");
    // Without the variable, it would send to the default port.
    if (process.env.OTEL_EXPORTER_OTLP_ENDPOINT !== process.env.TELLTALE_URL) throw new Error("No endpoint is set.");
    const provider = new NodeTracerProvider({
      resource: detectResources({ detectors: [envDetector] }),
      spanProcessors: [new SimpleSpanProcessor(new OTLPTraceExporter())],
    });
    provider.getTracer("test").startSpan("work", { attributes: { "gen_ai.operation.name": "invoke_agent" } }).end();
    await provider.shutdown();`;
  const { run } = openTerminal({ url, files: { "agent.mjs": exporter }, env: { TELLTALE_INGEST_TOKEN: "send" } });
  await run(`${block("server sh 4")}node agent.mjs`);
  const client = new OrchestrationClient({ url, token: "look" });
  await expect.poll(() => client.listRuns(), SOON).toMatchObject({ items: [{ agent: "orders", status: "ok" }] });
});

describeWithPostgres("with PostgreSQL", (postgres) => {
  test("a store moves there from SQLite, and a replica with the password apart serves it too", async () => {
    const postgresUrl = postgres.newStoreUrl();
    const mover = openTerminal({ postgresUrl });
    await (await serveStuck(join(mover.cwd, "telltale.db"), "orders")).close();
    const first = await mover.start(block("backup sh 2"));
    const replica = openTerminal({ postgresUrl: postgresUrl.replace(`:${POSTGRES_PASSWORD}`, "") });
    const second = await replica.start(block("operations sh 1").replace("...", POSTGRES_PASSWORD));
    for (const { url } of [first, second]) {
      expect((await new OrchestrationClient({ url }).listFindings()).items).toMatchObject([{ agent: "orders" }]);
    }
  });
});
