// Two replicas, each with a relay of its own to PostgreSQL. The link of the one that holds the leases is cut.
import { expect, test } from "vitest";
import { describeWithPostgres } from "../programs.js";
import { startTcpRelay } from "../tcp-relay.js";
import { LIMIT, report } from "./form.js";
import { startTrial, until } from "./trial.js";

const CUTS = 4;
const DEFAULT_LEASE_SECONDS = 15;
const ANSWER_LIMIT_MS = 30_000;
const HEARTBEAT = '{"type": "heartbeat"}';
const REFUSAL = { status: 503, retryAfter: "3", text: expect.stringContaining("The store cannot be used") };

type Cut = (relay: Awaited<ReturnType<typeof startTcpRelay>>) => void;

/** What was sent into a silence arrives when the link heals, as TCP would have it. */
const WAYS: [string, Cut][] = [
  ["is reset", (relay) => relay.reset()],
  ["falls silent", (relay) => relay.stall()],
  ["loses only the answers", (relay) => relay.stall({ answers: 0 })],
];

async function ask(url: string, body?: string) {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    body,
    signal: AbortSignal.timeout(ANSWER_LIMIT_MS),
  });
  return { status: response.status, retryAfter: response.headers.get("retry-after"), text: await response.text() };
}

async function expectRefusals(url: string): Promise<void> {
  const answers = await Promise.all([
    ask(`${url}/api/v1/events`, HEARTBEAT),
    ask(`${url}/api/v1/processes/jobs/trigger`, '{"payload": "never to run"}'),
    ask(`${url}/api/v1/findings`),
    ask(`${url}/api/v1/health`),
  ]);
  expect(answers).toEqual(answers.map(() => REFUSAL));
}

async function cutAgainAndAgain(way: string, cut: Cut, database: string) {
  const trial = await startTrial(0, database, DEFAULT_LEASE_SECONDS);
  const relays = new Map();
  while (relays.size < 2) {
    const url = new URL(database);
    const relay = await startTcpRelay(Number(url.port));
    url.port = String(relay.port);
    relays.set(await trial.addServer(url.href), relay);
  }
  const slowest = { takeoverMs: 0, refusalMs: 0, healingMs: 0 };
  const timed = async (what: keyof typeof slowest, work: Promise<unknown>) => {
    const began = Date.now();
    await work;
    slowest[what] = Math.max(slowest[what], Date.now() - began);
  };
  const repeats = () => trial.ran().length - new Set(trial.ran().map(({ payload }) => payload)).size;

  await trial.untilAllWorks();
  for (let count = 0; count < CUTS; count++) {
    const owner = trial.owner();
    const other = trial.servers.find((server) => server !== owner);
    const relay = relays.get(owner);
    const before = { repeats: repeats(), stepDowns: owner.timesSteppedDown() };
    const isDuringRun = count % 2 === 1;
    if (isDuringRun) {
      const runs = trial.ran().length;
      await until(() => trial.ran().length > runs).then(() => cut(relay));
    } else {
      await trial.senders.betweenTriggers(async () => {
        await until(() => owner.client.getProcess("jobs").then((jobs) => jobs.queue_size + jobs.open_runs === 0));
        await until(() => trial.senders.underWay > 0).then(() => cut(relay));
      });
    }
    await Promise.all([
      timed(
        "takeoverMs",
        until(() => trial.owner() === other),
      ),
      // Senders go on using it until its health check has failed, as behind a load balancer.
      timed("refusalMs", expectRefusals(owner.url)).then(() => (owner.isInService = false)),
    ]);
    const ranAtTakeover = trial.ran().length;
    await Promise.all([trial.untilAllWorks(), trial.untilClockWorks()]);
    expect(owner.timesSteppedDown()).toBe(before.stepDowns + 1);

    relay.flow();
    await timed(
      "healingMs",
      until(async () => (await ask(`${owner.url}/api/v1/health`)).status === 200),
    );
    owner.isInService = true;
    await trial.untilAllWorks();
    expect((await ask(`${owner.url}/api/v1/events`, HEARTBEAT)).status).toBe(200);
    expect(
      trial
        .ran()
        .slice(ranAtTakeover)
        .map(({ by }) => by),
    ).not.toContain(owner.name);
    // The other replica cannot know how a run ended whose end was never saved, so it starts that one again.
    expect(repeats() - before.repeats).toBeLessThanOrEqual(isDuringRun ? 1 : 0);
  }
  report(`A link that ${way}`, { cuts: CUTS, ...slowest, ...(await trial.expectNothingLost(["503"])) });
}

describeWithPostgres("between a replica and PostgreSQL", (postgres) => {
  test.for(WAYS)("a link that %s moves the duties, and loses nothing", LIMIT, async ([way, cut]) => {
    await cutAgainAndAgain(way, cut, await postgres.createDatabase());
  });
});
