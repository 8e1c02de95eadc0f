import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { START } from "../scenario.js";
import { troubledRuns } from "../troubled-runs.js";
import { IS_FULL, SEED } from "./form.js";
import type { ServerProcess } from "./server-process.js";

const AGENTS = 8;
const MAX_BATCH = 40;
/** The full form lasts long, and all that it sends must be played again afterwards. */
const BATCH_GAP_MS = IS_FULL ? 300 : 30;
/** By the events' times, three runs are enough for an incident to recover. */
const RUN_GAP_MS = 2_400_000;
const TRIGGER_GAP_MS = 250;
const RETRY_MS = 25;
/** The share of batches that are sent again although they were acknowledged, as if the answer had been lost. */
const REPEATED = 0.05;

const RUNS = fc.sample(troubledRuns, { seed: SEED, numRuns: 60 }).flat();

/** Seeded numbers from 0 up to 1, another series for each `stream`. */
export function chances(stream: number): () => number {
  const drawn = fc.sample(fc.noBias(fc.nat(9999)), { seed: SEED * 1000 + stream, numRuns: 4999 });
  let next = 0;
  return () => drawn[next++ % drawn.length] / 10_000;
}

/** Batches without end, which cut through runs anywhere. */
function* batchesOf(agent: string, chance: () => number) {
  const waiting = [];
  for (let count = 0; ; count++) {
    const run = `r${count}`;
    for (const [step, event] of RUNS[Math.floor(chance() * RUNS.length)].entries()) {
      waiting.push({ ...event, agent, run, id: `${run}-${step}`, time: START + count * RUN_GAP_MS + step * 100 });
    }
    while (waiting.length >= MAX_BATCH) yield waiting.splice(0, 1 + Math.floor(chance() * MAX_BATCH));
  }
}

/** Agents that send events, and one sender of triggers. Each request goes to any server, again until it is acknowledged. */
export class Senders {
  /** Those that were acknowledged, by agent. */
  readonly batches = new Map<string, object[][]>();
  readonly triggers: number[] = [];
  /** How often each status came, and `lost` for no answer. */
  readonly answers: Record<string, number> = {};
  acknowledged = 0;
  /** Requests that wait for their answer now. */
  underWay = 0;
  /** Batches that had been committed though their answer never came. */
  committedUnanswered = 0;
  private interlude: (() => Promise<void>) | undefined;
  private isFinishing = false;
  private isAbandoned = false;
  private readonly sending: Promise<unknown>;

  constructor(private readonly servers: ServerProcess[]) {
    const agents = Array.from({ length: AGENTS }, (_, index) => this.sendEvents(index));
    this.sending = Promise.all([...agents, this.sendTriggers()]);
  }

  /** Resolves once what was under way is acknowledged. */
  async finish(): Promise<void> {
    this.isFinishing = true;
    await this.sending;
  }

  /** Acts while no trigger is on its way. The next one is sent as soon as `act` has ended. */
  betweenTriggers(act: () => Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      this.interlude = () => {
        this.interlude = undefined;
        return act().then(resolve, reject);
      };
    });
  }

  abandon(): Promise<void> {
    this.isAbandoned = true;
    return this.finish();
  }

  private async sendEvents(index: number): Promise<void> {
    const agent = `agent-${index}`;
    const chance = chances(100 + index);
    const sent = [];
    this.batches.set(agent, sent);
    for (const batch of batchesOf(agent, chances(200 + index))) {
      if (this.isFinishing) return;
      if ((await this.post("/api/v1/events", batch, chance))?.duplicate > 0) this.committedUnanswered++;
      sent.push(batch);
      this.acknowledged++;
      if (chance() < REPEATED) await this.post("/api/v1/events", batch, chance);
      await sleep(chance() * 2 * BATCH_GAP_MS);
    }
  }

  private async sendTriggers(): Promise<void> {
    const chance = chances(300);
    for (let payload = 0; !this.isFinishing; payload++) {
      await this.post("/api/v1/processes/jobs/trigger", { payload }, chance, { "idempotency-key": `job-${payload}` });
      this.triggers.push(payload);
      await sleep(TRIGGER_GAP_MS);
      await this.interlude?.();
    }
  }

  private async post(path: string, body: object, chance: () => number, headers = {}) {
    for (; !this.isAbandoned; await sleep(RETRY_MS)) {
      const inService = this.servers.filter(({ isInService }) => isInService);
      if (inService.length === 0) continue;
      const { url } = inService[Math.floor(chance() * inService.length)];
      this.underWay++;
      const { status, answer } = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) })
        .then(async (response) => ({ status: response.status, answer: await response.json() }))
        .catch(() => ({ status: "lost" }));
      this.underWay--;
      this.answers[status] = (this.answers[status] ?? 0) + 1;
      if (status === 200 || status === 202) return answer;
    }
    return undefined;
  }
}
