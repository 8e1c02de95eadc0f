import type { Diagnostic, FileConsumer, TraceConsumer } from "../readers/consumer.js";
import type { TraceFile, TraceFormat } from "../readers/format.js";
import type { ReadCounts } from "../readers/read-traces.js";
import { AgentNames } from "./agent-names.js";
import { type RulesFor, rulesByAgent } from "./agent-rules.js";
import { MergedScopes, type MergeOptions } from "./merged-scopes.js";
import type { ScanResult } from "./result.js";
import { type ScopeOptions, ScopeScan } from "./scope-scan.js";

export type { Observed } from "./scope-scan.js";

export interface ScanOptions extends ScopeOptions, MergeOptions {
  /** For traces that name no agent. */
  agent?: string;
}

/** Folds traces as they are read, each in its scope. The rules that span runs follow in `finish`. */
export class Scanner implements TraceConsumer {
  private readonly spanningScopes = new Map<TraceFormat, ScopeScan>();
  private readonly names: AgentNames;
  private readonly rulesFor: RulesFor;
  private readonly merged: MergedScopes;

  constructor(private readonly options: ScanOptions) {
    this.names = new AgentNames(options.agent);
    this.rulesFor = rulesByAgent(options.config);
    this.merged = new MergedScopes(options, this.rulesFor);
  }

  /** Runs that `since` left out. */
  get runsTooOld(): number {
    return this.merged.runsTooOld;
  }

  problem(diagnostic: Diagnostic): void {
    this.merged.problem(diagnostic);
  }

  warning(diagnostic: Diagnostic): void {
    this.merged.warning(diagnostic);
  }

  open(file: TraceFile, format: TraceFormat): FileConsumer {
    const scope = this.spanningScopes.get(format) ?? new ScopeScan(this.options, this.rulesFor, this.merged);
    if (format.spansFiles) this.spanningScopes.set(format, scope);
    const agentOf = this.names.forFile(file, (run) => scope.ownerOf(run));
    return {
      event: (event, place) => scope.fold(event, agentOf(event), file.path, place),
      close: () => {
        if (!format.spansFiles) scope.close();
      },
    };
  }

  finish(files: ReadCounts): ScanResult {
    for (const scope of this.spanningScopes.values()) scope.close();
    return this.merged.finish(files);
  }
}
