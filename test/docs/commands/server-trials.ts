// What the examples of the commands that run a server, or work with its config, must do.
import { expect } from "vitest";
import { OrchestrationClient } from "../../../src/index.js";
import { startReceiver } from "../../receivers.js";
import type { Setting } from "./terminal.js";
import type { Trial, Trials } from "./trial.js";

type Started = { url: string; client: OrchestrationClient };

const serves =
  (check: (started: Started) => Promise<void>, files: Setting["files"] = {}): Trial =>
  async ({ line, terminal }) => {
    const { url, stop } = await terminal({ files }).start(line);
    await check({ url, client: new OrchestrationClient({ url }) });
    await stop();
  };

const namesOn = async (client: OrchestrationClient) => (await client.listProcesses()).processes.map(({ name }) => name);

const servesTheDashboard = serves(async ({ url, client }) => {
  expect(await (await fetch(url)).text()).toContain("<title>Telltale");
  expect(await namesOn(client)).toEqual([]);
});

const showsScriptedAgents = serves(async ({ client }) => {
  expect((await client.listFindings()).items).not.toEqual([]);
});

const notifies =
  (...paths: string[]): Trial =>
  async ({ line, terminal }) => {
    const { url, requests } = await startReceiver();
    const notifications = ["audit", "on-call"].map((name) => ({ name, url: `${url}/${name}` }));
    await terminal({ files: { "telltale.yaml": { notifications } } }).run(line);
    expect(requests.map(({ path }) => path).sort()).toEqual(paths);
  };

export const SERVER_TRIALS: Trials = {
  "telltale demo": showsScriptedAgents,
  "telltale demo --port 8080": showsScriptedAgents,
  "telltale serve": servesTheDashboard,
  "telltale serve digest.agent triage.agent": serves(
    async ({ client }) => expect(await namesOn(client)).toEqual(["digest", "triage"]),
    { "digest.agent": { name: "digest", command: ["cat"] }, "triage.agent": { name: "triage", command: ["cat"] } },
  ),
  "telltale serve --config telltale.yaml --retention 7d": serves(
    async ({ client }) => {
      await client.registerProcess("orders");
      expect((await client.getConfig("orders")).settings).toMatchObject({ health: { stuckThreshold: 7 } });
    },
    { "telltale.yaml": { health: { stuckThreshold: 7 } } },
  ),
  "TELLTALE_ADMIN_TOKEN=$(cat admin.token) telltale serve --host 0.0.0.0": serves(
    async ({ url, client }) => {
      await expect(namesOn(client)).rejects.toMatchObject({ code: "unauthorized" });
      expect(await namesOn(new OrchestrationClient({ url, token: "let-me-in" }))).toEqual([]);
    },
    { "admin.token": "let-me-in\n" },
  ),
  "telltale notify test": notifies("/audit", "/on-call"),
  "telltale notify test --config telltale.yaml --destination on-call": notifies("/on-call"),
};
