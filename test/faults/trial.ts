// Real servers under load, and the proof that nothing was lost whatever was done to them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { openStore } from "../../src/server/store/open-store.js";
import type { Store } from "../../src/server/store/store.js";
import { folderWith } from "../e2e/telltale.js";
import { startReceiver } from "../receivers.js";
import { serve } from "../serve.js";
import { PATIENCE } from "./form.js";
import { Senders } from "./senders.js";
import { type ServerProcess, startServerProcess } from "./server-process.js";

export const LEASE_SECONDS = 2;
const NOTE_TRIGGER = [
  // A limit that was put on the server is not meant for its program.
  "ulimit -S -f unlimited",
  "read -r trigger",
  'echo "$REPLICA $trigger" >> ran.log',
  'echo "The job is done, and all is well."',
];
export const JOBS = { name: "jobs", command: ["sh", "-c", NOTE_TRIGGER.join("; ")] };
const SOON_STALLED = { sleeper: { detectors: { stalled: { after: 1 } } } };

export const until = (condition: () => unknown) => vi.waitUntil(condition, PATIENCE);

const configFor = (url: string) => ({
  notifications: [{ url, events: ["health.anomaly"], agents: ["agent-*"] }],
  // This outlasts any trial, so only the events' times end an incident, however long the servers were held up.
  health: { recoveryTime: "2h" },
});

/** Without a `database`, a SQLite file. */
export async function startTrial(replicas: number, database?: string, lease = LEASE_SECONDS) {
  let onWebhook: (() => void) | undefined;
  const receiver = await startReceiver(() => {
    onWebhook?.();
    return 200;
  });
  const config = { ...configFor(receiver.url), agents: SOON_STALLED, server: { lease } };
  const folder = folderWith({ "telltale.yaml": config, "jobs.agent": JOBS, "ran.log": "" });
  const location = database ?? join(folder, "telltale.db");
  const servers: ServerProcess[] = [];
  let started = 0;
  const addServer = async (reachedAt = location) => {
    const server = await startServerProcess(folder, reachedAt, `s${started++}`);
    servers.push(server);
    return server;
  };
  // In turn, so that the first has every lease.
  while (servers.length < replicas) await addServer();
  const senders = new Senders(servers);
  onTestFinished(() => senders.abandon());
  const ran = () =>
    [...readFileSync(join(folder, "ran.log"), "utf8").matchAll(/^(\w+) (\{.*\})$/gm)].map(([, by, trigger]) => ({
      by,
      payload: JSON.parse(trigger).payload,
    }));

  /** Resolves once a run that falls silent now is found stalled. */
  async function untilClockWorks() {
    const { url, client } = servers.find(({ isInService }) => isInService);
    const silent = { agent: "sleeper", run: crypto.randomUUID() };
    const body = JSON.stringify({ type: "run_start", ...silent });
    await until(async () => (await fetch(`${url}/api/v1/events`, { method: "POST", body })).ok);
    const stalled = () => client.listFindings({ type: "stalled", ...silent });
    await vi.waitFor(async () => expect((await stalled()).items).toHaveLength(1), { ...PATIENCE, interval: 100 });
  }

  return {
    servers,
    senders,
    addServer,
    ran,
    untilClockWorks,
    /** Resolves once so many more batches are acknowledged, a notification has arrived and a trigger has run. */
    async untilAllWorks(batches = 20) {
      const [acknowledged, webhooks, runs] = [senders.acknowledged, receiver.requests.length, ran().length];
      await until(() => senders.acknowledged >= acknowledged + batches);
      await until(() => receiver.requests.length > webhooks && ran().length > runs);
    },
    /** The server that ran the latest trigger. */
    owner: () => servers.find(({ name }) => name === ran().at(-1).by),
    /** Acts when the next notification has arrived, and its sender does not know that yet. */
    duringWebhook: (act: () => Promise<unknown>) =>
      new Promise((resolve) => {
        onWebhook = () => {
          onWebhook = undefined;
          resolve(act());
        };
      }),
    /** `refusals` are the answers other than a success that senders may have had. Gives the figures. */
    async expectNothingLost(refusals: string[]) {
      await senders.finish();
      expect(Object.keys(senders.answers).filter((each) => !["200", "202", ...refusals].includes(each))).toEqual([]);
      const store = await openStore(location);
      onTestFinished(() => store.close());
      const [undisturbed] = await Promise.all([playUndisturbed(senders), untilClockWorks()]);
      const events = await expectEventsOnce(store, senders);
      const findings = await findingsIn(store, senders);
      expect(findings.length).toBeGreaterThan(20);
      expect(findings).toEqual(await findingsIn(undisturbed, senders));
      const incidents = await incidentsIn(store, senders);
      expect(incidents.length).toBeGreaterThan(0);
      expect(incidents).toEqual(await incidentsIn(undisturbed, senders));

      await until(async () => (await store.countDeliveries()).pending === 0);
      const arrived = new Map(receiver.requests.map(({ headers, json }) => [headers["webhook-id"], keyOf(json.data)]));
      expect(arrived).toEqual(await deliveriesIn(store));
      expect([...arrived.values()].sort()).toEqual([...(await deliveriesIn(undisturbed)).values()].sort());

      const { client } = servers.find(({ isInService }) => isInService);
      await until(async () => (await store.nextTrigger("jobs", [])) === undefined);
      expect([...new Set(ran().map(({ payload }) => payload))]).toEqual(senders.triggers);
      const [{ count }] = await store.countRuns({ agent: "jobs", statuses: ["ok"] });
      expect(count, "the runs of triggers that ended well").toBe(senders.triggers.length);
      const jobs = await vi.waitFor(() => client.getProcess("jobs"), PATIENCE);
      expect(jobs).toMatchObject({ queue_size: 0, open_runs: 0, invocation_count: count });
      return {
        events,
        findings: findings.length,
        incidents: incidents.length,
        notifications: arrived.size,
        repeatedNotifications: receiver.requests.length - arrived.size,
        triggers: senders.triggers.length,
        repeatedTriggers: ran().length - senders.triggers.length,
        committedUnanswered: senders.committedUnanswered,
        answers: senders.answers,
      };
    },
  };
}

export type Trial = Awaited<ReturnType<typeof startTrial>>;

/** The store of one server that was sent each batch once. */
async function playUndisturbed({ batches }: Senders): Promise<Store> {
  const { request, server, database } = await serve(configFor((await startReceiver()).url));
  await Promise.all(
    [...batches.values()].map(async (sent) => {
      for (const batch of sent)
        expect((await request("POST", "/api/v1/events", batch)).body.accepted).toBe(batch.length);
    }),
  );
  await server.close();
  const store = await openStore(database);
  onTestFinished(() => store.close());
  return store;
}

async function expectEventsOnce(store: Store, { batches }: Senders): Promise<number> {
  let count = 0;
  for (const [agent, sent] of batches) {
    const ids = sent.flat().map(({ id }) => id);
    const entries = await store.listEntries({ agent, limit: 2 * ids.length, keep: "oldest" });
    expect(
      entries.filter(({ kind }) => kind === "event").map(({ eventId }) => eventId),
      agent,
    ).toEqual(ids);
    count += ids.length;
  }
  return count;
}

async function findingsIn(store: Store, { batches }: Senders) {
  const findings = await allOf((cursor) => store.listFindings({ limit: 1000, cursor }));
  return findings
    .filter(({ agent }) => batches.has(agent))
    .sort((one, other) => keyOf(one).localeCompare(keyOf(other)));
}

/** When an incident was resolved is left out, since that is by the server's own clock. */
async function incidentsIn(store: Store, { batches }: Senders) {
  const rows = await allOf((cursor) => store.listIncidents({ limit: 1000, cursor }));
  return rows
    .map(({ incident, earlier }) => ({ ...incident, resolved: incident.resolved?.how, earlier }))
    .filter(({ agent }) => batches.has(agent))
    .sort((one, other) => keyOf(one).localeCompare(keyOf(other)));
}

/** The anomalies that the webhook is to hear of, by the id of their delivery. */
async function deliveriesIn(store: Store) {
  const notices = await allOf((cursor) => store.listNotices({ types: ["health.anomaly"], limit: 1000, cursor }));
  const watched = notices.filter(({ agent }) => agent.startsWith("agent-"));
  return new Map(watched.flatMap(({ deliveries, data }) => deliveries.map(({ id }) => [id, keyOf(data)])));
}

async function allOf(pageAt) {
  let page = await pageAt();
  const items = [...page.items];
  while (page.next) {
    page = await pageAt(page.next);
    items.push(...page.items);
  }
  return items;
}

function keyOf({ agent, id }): string {
  return `${agent} ${id}`;
}
