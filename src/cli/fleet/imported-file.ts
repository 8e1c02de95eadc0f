import { createHash } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import type { AnyEvent } from "../../core/events/event.js";
import { cut } from "../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import { DEFAULT_LIMITS } from "../../core/events/limits.js";
import { hashJson } from "../../core/facts/hash.js";
import type { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { OrchestrationError } from "../../guard/client/orchestration-error.js";
import type { TraceFormat } from "../../traces/readers/format.js";

/** The field in which an imported event carries a fingerprint of itself. */
export const CHECK_FIELD = "importCheck";
const MARK_CHARS = 10;
const PAGE = 1000;

/**
 * One file of an import. Its run ids are unique only in itself, so they get a mark that stays the same while the file
 * grows and differs for every other file. A format that spans files has ids that are unique already.
 */
export class ImportedFile {
  /** By agent and run: the fingerprints of its events, in order. */
  private readonly checks = new Map<string, Map<string, number[]>>();
  private opening: number | undefined;
  private mark = "";

  constructor(
    readonly path: string,
    private readonly format: TraceFormat,
  ) {}

  /** Takes note of an event, and gives its fingerprint unless it may yet change as the file grows. */
  note(event: AnyEvent, agent: string, run: string | undefined): number | undefined {
    // Other formats have no such events: their readers sum up the run so far where the file ends.
    const isSummary = event.type === "run_end" || (event.type === "model_response" && !event.text);
    if (this.format.spansFiles || (isSummary && this.format.id !== "telltale")) return undefined;
    // Some formats keep only totals, which move on with the last response.
    const { inputTokens, outputTokens, costUsd, ...lasting } = event;
    const check = Number.parseInt(hashJson(lasting as Json).slice(0, 7), 36);
    this.opening ??= check;
    if (run === undefined) return check;
    const runs = this.checks.get(agent) ?? new Map<string, number[]>();
    const checks = runs.get(run) ?? [];
    checks.push(check);
    this.checks.set(agent, runs.set(run, checks));
    return check;
  }

  /** A path may have held another file that began alike, as when a job writes the same name every night. */
  async chooseMark(client: OrchestrationClient, knownAgents: ReadonlySet<string>): Promise<void> {
    const origin = originOf(this.path);
    let earlierFiles = 0;
    do this.mark = digestOf(origin, this.opening, earlierFiles++).slice(0, MARK_CHARS);
    while (await this.isContradicted(client, knownAgents));
  }

  /** The event under the names and the id that it has on the server. `place` tells it from the others of its run. */
  name(event: JsonObject, place: string): JsonObject {
    const named = { ...event };
    const { spansFiles } = this.format;
    for (const field of spansFiles ? [] : ["run", "session", ...(event.type === "run_start" ? ["parent"] : [])]) {
      const name = event[field];
      if (typeof name === "string") named[field] = this.marked(name);
    }
    if (!spansFiles || event.id === undefined) {
      named.id = digestOf(named.run ?? [this.mark], place, event[CHECK_FIELD]).slice(0, 32);
    }
    return named;
  }

  private marked(name: string): string {
    return `${shortName(name, DEFAULT_LIMITS.maxNameLength - MARK_CHARS - 1)}~${this.mark}`;
  }

  private async isContradicted(client: OrchestrationClient, knownAgents: ReadonlySet<string>): Promise<boolean> {
    for (const [agent, runs] of this.checks) {
      for (const [run, checks] of knownAgents.has(agent) ? runs : []) {
        const stored = await storedChecks(client, agent, this.marked(run));
        if (stored.some((check, index) => index < checks.length && check !== checks[index])) return true;
      }
    }
    return false;
  }
}

/** A name that is too long keeps its start, and stays unique. */
export function shortName(name: string, maxLength = DEFAULT_LIMITS.maxNameLength): string {
  return name.length <= maxLength ? name : cut(name, maxLength - MARK_CHARS) + digestOf(name).slice(0, MARK_CHARS);
}

async function storedChecks(client: OrchestrationClient, agent: string, run: string): Promise<number[]> {
  const checks: number[] = [];
  try {
    let cursor: string | undefined;
    do {
      const page = await client.getRun(agent, run, { limit: PAGE, cursor });
      for (const { event } of page.timeline)
        if (typeof event[CHECK_FIELD] === "number") checks.push(event[CHECK_FIELD]);
      cursor = page.nextCursor;
    } while (cursor !== undefined);
  } catch (error) {
    if (!(error instanceof OrchestrationError && error.code === "not_found")) throw error;
  }
  return checks;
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
