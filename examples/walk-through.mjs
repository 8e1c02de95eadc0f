// A model answers "OK." three times, is paused, and is resumed by an operator. It needs no key.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { OrchestrationClient } from "agent-telltale";
import { AgentRuntime } from "agent-telltale/runtime";
import { startServer } from "agent-telltale/server";
import { startScriptedModel } from "./scripted-model.mjs";

const model = await startScriptedModel(["OK."]);
const runtime = new AgentRuntime();
const feeds = runtime.addProcess({
  name: "feeds",
  model: "openai:gpt-5-mini",
  baseUrl: model.baseUrl, // Without this line it calls OpenAI, with OPENAI_API_KEY.
  instructions: "Summarise the feed's new items.",
  health: { onAnomaly: "pause" },
});

const folder = mkdtempSync(join(tmpdir(), "telltale-"));
const database = join(folder, "telltale.db");
const server = await startServer({ runtime, logger: null, env: {}, server: { port: 0, database } });
server.on("health.anomaly", ({ type }) => console.log(`  health.anomaly: ${type}`));
server.on("health.recovered", () => console.log("  health.recovered"));
const client = new OrchestrationClient({ url: server.url });

async function sendEmptyFeed() {
  await client.triggerProcess("feeds", { payload: { items: [] } });
  await feeds.idle();
  const { invocation_count, state, health_anomalies } = await client.getProcess("feeds");
  console.log(`Run ${invocation_count}: ${state}, anomalies: ${health_anomalies}`);
}

for (let run = 1; run <= 3; run++) await sendEmptyFeed();

const { anomalies } = await client.getAnomalies("feeds");
console.log(`Why: ${anomalies[0].description}`);
const { entries } = await client.getJournal("feeds", { type: "invocation_result", limit: 1 });
console.log(`Its last reply: ${entries[0].data.response}`);

// That is a fair answer to an empty feed, so from now on only a blank one counts as empty.
await client.updateHealth("feeds", { empty_max_chars: 0 });
const { anomalies_cleared } = await client.clearAnomalies("feeds");
console.log(`Anomalies cleared: ${anomalies_cleared}`);
await client.resumeProcess("feeds");
await sendEmptyFeed();

await Promise.all([server.close(), model.close()]);
rmSync(folder, { recursive: true });
