import type { Attribution } from "../../../core/engine/incidents/incident.js";
import { makeSilence, type SilenceRequest } from "../../../core/engine/incidents/silence-request.js";
import { endOf, MAX_SILENCES, type Silence } from "../../../core/engine/incidents/silences.js";
import { excerpt } from "../../../core/events/excerpt.js";
import { messageOf } from "../../../core/events/printable.js";
import { formatTime } from "../../../core/events/time.js";
import type { Sequenced, SilenceRow } from "../../store/records.js";
import { isStoreDown, type Store } from "../../store/store.js";
import { notesOf } from "../agent-notes.js";
import type { AgentRules } from "../agent-rules.js";
import { FleetError } from "../fleet-error.js";
import type { Ledger } from "../ledger.js";
import type { Log } from "../log.js";
import { untoldSilences } from "./silence-reach.js";

/** Neither a request nor the clock waits for all of a large fleet. */
const AGENTS_AT_ONCE = 500;

/**
 * The fleet's silences. Storing one row makes or ends a silence, and the agents' engines are told afterwards. Every
 * replica's clock does that too, so it finishes what a crash has cut short, and no batch has to ask the store.
 */
export class Silences {
  /** Every agent has been told of the changes up to this `seq`. */
  private spreadSeq = 0;

  constructor(
    private readonly fleet: { store: Store; rules: AgentRules; log: Log; now(): number },
    private readonly ledger: Ledger,
  ) {}

  /** Those in force, the latest first. */
  async list(): Promise<Silence[]> {
    const now = this.fleet.now();
    return inForce(await this.fleet.store.listSilences(now)).reverse();
  }

  async create(request: SilenceRequest): Promise<Silence> {
    const now = this.fleet.now();
    const silence = this.checked(request, now);
    await this.fleet.store.transaction(async (transaction) => {
      if (inForce(await transaction.lockSilences(now)).length >= MAX_SILENCES) {
        throw new FleetError("conflict", `There are already ${MAX_SILENCES} silences. End one, or use a pattern.`);
      }
      await transaction.saveSilence({ silence, keptUntil: endOf(silence) });
    });
    await this.refresh();
    await this.spread();
    return silence;
  }

  /** Ending one twice changes nothing. */
  async end(id: string, attribution: Attribution): Promise<Silence> {
    const now = this.fleet.now();
    const ended = await this.fleet.store.transaction(async (transaction) => {
      const row = (await transaction.lockSilences(now)).find(({ silence }) => silence.id === id);
      if (row === undefined) throw new FleetError("not_found", `There is no silence "${excerpt(id, 100)}" in force.`);
      if (row.ended) return row.silence;
      const silence = { ...row.silence, until: formatTime(now) };
      await transaction.saveSilence({ silence, keptUntil: row.keptUntil, ended: attribution });
      return silence;
    });
    await this.refresh();
    await this.spread();
    return ended;
  }

  /** Reads the silences, so that each agent is told before its next input. */
  async refresh(): Promise<void> {
    this.ledger.silences = await this.fleet.store.listSilences(this.fleet.now());
  }

  /** Tells agents of the changes that were read, those with incidents first. The next call goes on with the rest. */
  async spread(): Promise<void> {
    const rows = this.ledger.silences;
    const latest = rows.at(-1)?.seq ?? 0;
    if (latest <= this.spreadSeq) return;
    const untold = await this.fleet.store.listAgents((record) => {
      const { name, reading } = record;
      const isUntold = untoldSilences(rows, name, notesOf(record)).length > 0;
      return isUntold ? { name, incidents: reading.incidents.length } : undefined;
    });
    untold.sort((one, other) => other.incidents - one.incidents);
    for (const { name } of untold.slice(0, AGENTS_AT_ONCE)) await this.tell(name, rows);
    if (untold.length <= AGENTS_AT_ONCE) this.spreadSeq = Math.max(latest, this.spreadSeq);
  }

  private async tell(name: string, rows: readonly Sequenced<SilenceRow>[]): Promise<void> {
    try {
      await this.ledger.transact(async (work) => {
        const agent = await work.lock(name);
        if (agent.stored && agent.takeSilences(rows)) await work.save(agent);
      });
    } catch (error) {
      if (isStoreDown(error)) throw error;
      this.fleet.log.error({ agent: name, cause: messageOf(error) }, "an agent could not be told of a silence");
    }
    // A store that answers at once would otherwise keep requests waiting until every agent is done.
    await new Promise((resolve) => setImmediate(resolve));
  }

  private checked(request: SilenceRequest, now: number): Silence {
    if ((request.agent ?? request.detector ?? request.tool) === undefined) {
      const message =
        'A silence needs an "agent", a "detector" or a "tool". To silence everything, give the agent "*".';
      throw new FleetError("bad_request", message);
    }
    const detectors = this.fleet.rules.detectors.map(({ id }) => id);
    try {
      return makeSilence(request, crypto.randomUUID(), now, detectors);
    } catch (error) {
      throw error instanceof RangeError ? new FleetError("bad_request", error.message) : error;
    }
  }
}

function inForce(rows: readonly SilenceRow[]): Silence[] {
  return rows.flatMap(({ silence, ended }) => (ended ? [] : silence));
}
