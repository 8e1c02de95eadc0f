import type { JsonObject } from "../../src/core/events/json.js";
import { idSeries } from "../../src/guard/client/id-series.js";

export interface SentEvent extends JsonObject {
  agent: string;
  run: string;
  id: string;
  type: string;
}

/** The share of runs that repeat a call until it is a finding. */
const STUCK_SHARE = 0.05;
const MIN_CALLS = 3;
const MAX_CALLS = 40;
const WORDS = `order invoice parser cache retry schema client ledger report token queue stream index config
  account refund worker router session export upload filter cursor batch`.split(/\s+/);

/** One agent's endless, seeded work: runs of model responses, calls and results. */
export class AgentTraffic {
  private readonly waiting: JsonObject[] = [];
  private readonly nextId: () => string;
  private run = "";

  /** Event ids are those of Telltale's own senders, unless they are to be random. */
  constructor(
    readonly agent: string,
    private seed: number,
    hasRandomIds: boolean,
  ) {
    this.nextId = hasRandomIds ? () => this.uuid() : idSeries(this.uuid());
  }

  /** Its next events, a millisecond apart from `time` on. Runs begin and end anywhere in a batch. */
  nextBatch(size: number, time: number): SentEvent[] {
    return Array.from({ length: size }, (_, index) => {
      if (this.waiting.length === 0) this.planRun();
      const event = this.waiting.shift() as JsonObject & { type: string };
      return { ...event, agent: this.agent, run: this.run, id: this.nextId(), time: time + index };
    });
  }

  private planRun(): void {
    this.run = this.uuid();
    const steps = Array.from({ length: MIN_CALLS + this.below(MAX_CALLS - MIN_CALLS) }, () => this.step());
    if (this.random() < STUCK_SHARE) steps.push(...Array<JsonObject[]>(3).fill(this.lookUp()));
    this.waiting.push({ type: "run_start", input: `Look into the ${this.words(8)}.` });
    for (const step of steps) {
      const usage = { inputTokens: 2000 + this.below(9000), outputTokens: 30 + this.below(300) };
      this.waiting.push({ type: "model_response", text: `Next, the ${this.words(12)}.`, ...usage }, ...step);
    }
    this.waiting.push({ type: "run_end", reply: `I went through the ${this.words(20)}.` });
  }

  private step(): JsonObject[] {
    const path = `src/${this.words(1)}/${this.words(1)}-${this.below(1000)}.ts`;
    const choice = this.random();
    if (choice < 0.3) return this.lookUp();
    if (choice < 0.6) return call("read_file", { path }, `export const ${this.words(30 + this.below(30))};`);
    if (choice < 0.8) return call("edit_file", { path, old: this.words(6), new: this.words(8) }, `Edited ${path}.`);
    if (choice < 0.97) {
      const output = `Tests  ${1 + this.below(90)} passed\nDuration  ${this.below(900)}ms`;
      return call("bash", { command: `npm test -- ${path}` }, output, { exitCode: 0 });
    }
    return call("read_file", { path }, `Error: ENOENT: no such file or directory, open '${path}'`, { ok: false });
  }

  private lookUp(): JsonObject[] {
    const hits = Array.from({ length: 3 }, () => ({ id: this.below(1e6), title: this.words(4) }));
    return call("search", { query: this.words(4), limit: 3 }, hits);
  }

  private words(count: number): string {
    return Array.from({ length: count }, () => WORDS[this.below(WORDS.length)]).join(" ");
  }

  private uuid(): string {
    const hex = (digits: number): string => `${this.below(16 ** digits).toString(16)}`.padStart(digits, "0");
    return `${hex(8)}-${hex(4)}-${hex(4)}-${hex(4)}-${hex(4)}${hex(8)}`;
  }

  private below(limit: number): number {
    return Math.floor(this.random() * limit);
  }

  /** A Weyl sequence through an integer mixer, since `Math.random` takes no seed. */
  private random(): number {
    this.seed = (this.seed + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.seed ^ (this.seed >>> 16), 0x21f0aaad);
    const again = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
    return ((again ^ (again >>> 15)) >>> 0) / 2 ** 32;
  }
}

function call(tool: string, args: JsonObject, output: JsonObject[string], more: JsonObject = {}): JsonObject[] {
  return [
    { type: "tool_call", tool, args },
    { type: "tool_result", output, ...more },
  ];
}
