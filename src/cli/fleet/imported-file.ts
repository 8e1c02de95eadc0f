import { createHash } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import type { AnyEvent } from "../../core/events/event.js";
import { cut } from "../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import { DEFAULT_LIMITS } from "../../core/events/limits.js";
import { safeHash } from "../../core/events/secrets/fingerprints.js";
import type { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { OrchestrationError } from "../../guard/client/orchestration-error.js";
import type { TraceFormat } from "../../traces/readers/format.js";

/** The field in which an imported event carries a fingerprint of itself. */
export const CHECK_FIELD = "importCheck";
const MARK_CHARS = 10;
const PAGE = 1000;
const USAGE_FIELDS = ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens", "costUsd"] as const;

type Usage = Record<(typeof USAGE_FIELDS)[number], number>;

interface ImportedRun {
  /** The fingerprints of its events, in order. */
  checks: number[];
  /** The usage that the server has from earlier imports, less what has since been taken off this import's events. */
  counted?: Usage;
}

/**
 * One file of an import. Its run ids are unique only in itself, so they get a mark that stays the same while the file
 * grows and differs for every other file. A format that spans files has ids that are unique already.
 */
export class ImportedFile {
  /** By agent and run id. */
  private readonly runs = new Map<string, Map<string, ImportedRun>>();
  private firstCheck: number | undefined;
  private mark = "";

  constructor(
    readonly path: string,
    private readonly format: TraceFormat,
  ) {}

  /** Takes note of an event, and gives its fingerprint unless it may yet change as the file grows. */
  note(event: AnyEvent, agent: string, run: string | undefined): number | undefined {
    // Only Telltale's own format records these events. Other readers derive them from the file as far as it goes.
    const isSummary = event.type === "run_end" || (event.type === "model_response" && !event.text);
    if (this.format.spansFiles || (isSummary && this.format.id !== "telltale")) return undefined;
    // Usage is left out, because a format that keeps only totals moves them to each new last response.
    const {
      inputTokens,
      cacheReadTokens,
      cacheWriteTokens,
      longCacheWriteTokens,
      outputTokens,
      costUsd,
      costIsEstimate,
      ...lasting
    } = event;
    const check = Number.parseInt(safeHash(lasting as Json).slice(0, 7), 36);
    this.firstCheck ??= check;
    if (run === undefined) return check;
    const runs = this.runs.get(agent) ?? new Map<string, ImportedRun>();
    const imported = runs.get(run) ?? { checks: [] };
    imported.checks.push(check);
    this.runs.set(agent, runs.set(run, imported));
    return check;
  }

  /**
   * Chooses the first mark under which the server's events agree with this file. The path may have held another file
   * that began alike, as when a job writes the same name every night.
   */
  async compareWithServer(client: OrchestrationClient, knownAgents: ReadonlySet<string>): Promise<void> {
    const origin = originOf(this.path);
    let earlierFiles = 0;
    do this.mark = digestOf(origin, this.firstCheck, earlierFiles++).slice(0, MARK_CHARS);
    while (!(await this.loadStoredRuns(client, knownAgents)));
  }

  /** The event with the names and the id that it has on the server. `ordinal` tells it from the others of its run. */
  toSend(event: JsonObject, ordinal: string): JsonObject {
    const named: JsonObject = { ...event, ...this.uncountedUsage(event) };
    const { spansFiles } = this.format;
    for (const field of spansFiles ? [] : ["run", "session", ...(event.type === "run_start" ? ["parent"] : [])]) {
      const name = event[field];
      if (typeof name === "string") named[field] = this.marked(name);
    }
    if (!spansFiles || event.id === undefined) {
      named.id = digestOf(named.run ?? [this.mark], ordinal, event[CHECK_FIELD]).slice(0, 32);
    }
    return named;
  }

  private marked(name: string): string {
    return `${shortName(name, DEFAULT_LIMITS.maxNameLength - MARK_CHARS - 1)}~${this.mark}`;
  }

  /**
   * A format that keeps only totals has them on its last response, so a grown file repeats in a new event what an
   * earlier import has sent. The first tokens of a run, up to the amount that the server has, are therefore left out.
   */
  private uncountedUsage(event: JsonObject): Partial<Usage> {
    const counted = this.runs.get(String(event.agent))?.get(String(event.run))?.counted;
    const uncounted: Partial<Usage> = {};
    if (counted === undefined) return uncounted;
    for (const [field, amount] of usageIn(event)) {
      const repeated = Math.min(amount, counted[field]);
      counted[field] -= repeated;
      uncounted[field] = amount - repeated;
    }
    return uncounted;
  }

  /** Notes what the server has counted under the current mark. Gives false if those events are another file's. */
  private async loadStoredRuns(client: OrchestrationClient, knownAgents: ReadonlySet<string>): Promise<boolean> {
    for (const [agent, runs] of this.runs) {
      for (const [id, run] of knownAgents.has(agent) ? runs : []) {
        const { checks, counted } = await storedRun(client, agent, this.marked(id));
        if (checks.some((check, index) => index < run.checks.length && check !== run.checks[index])) return false;
        run.counted = counted;
      }
    }
    return true;
  }
}

/** A name that is too long keeps its start, and stays unique. */
export function shortName(name: string, maxLength = DEFAULT_LIMITS.maxNameLength): string {
  return name.length <= maxLength ? name : cut(name, maxLength - MARK_CHARS) + digestOf(name).slice(0, MARK_CHARS);
}

function usageIn(event: JsonObject): [keyof Usage, number][] {
  return USAGE_FIELDS.flatMap((field) => {
    const amount = event[field];
    return event.type === "model_response" && typeof amount === "number" ? [[field, amount]] : [];
  });
}

async function storedRun(client: OrchestrationClient, agent: string, run: string): Promise<ImportedRun> {
  const checks: number[] = [];
  const counted = { inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0, costUsd: 0 };
  try {
    let cursor: string | undefined;
    do {
      const page = await client.getRun(agent, run, { limit: PAGE, cursor });
      for (const { event } of page.timeline) {
        if (typeof event[CHECK_FIELD] === "number") checks.push(event[CHECK_FIELD]);
        for (const [field, amount] of usageIn(event)) counted[field] += amount;
      }
      cursor = page.nextCursor;
    } while (cursor !== undefined);
  } catch (error) {
    if (!(error instanceof OrchestrationError && error.code === "not_found")) throw error;
  }
  return { checks, counted };
}

/** Standard input and pipes have no lasting path, so they are told apart by their content alone. */
function originOf(path: string): string {
  try {
    return path !== "-" && statSync(path).isFile() ? realpathSync.native(path) : "-";
  } catch {
    return path;
  }
}

function digestOf(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex");
}
