import type { SliceFilter } from "../../core/events/slice-filter.js";
import type { Diagnostic, FileConsumer, TraceConsumer } from "../readers/consumer.js";
import type { TraceFile, TraceFormat } from "../readers/format.js";
import type { ReadCounts } from "../readers/read-traces.js";
import { AgentNames } from "./agent-names.js";
import { type RulesFor, rulesByAgent } from "./agent-rules.js";
import { MergedScopes, type MergeOptions, type ScanPart } from "./merged-scopes.js";
import type { ScanResult } from "./result.js";
import { type ScopeOptions, ScopeScan } from "./scope-scan.js";
import type { Spool } from "./spool.js";

export type { Observed } from "./scope-scan.js";

export interface ScanOptions extends ScopeOptions, Omit<MergeOptions, "keepsDigests"> {
  /** For traces that name no agent. */
  agent?: string;
  /** Names of files that another part of the scan has given to agents already. */
  takenNames?: readonly string[];
}

/** Folds traces as they are read, each in its scope. The rules that span runs follow in `finish`. */
export class Scanner implements TraceConsumer {
  private readonly spanningScopes = new Map<TraceFormat, ScopeScan>();
  private readonly names: AgentNames;
  private readonly rulesFor: RulesFor;
  private readonly merged: MergedScopes;

  constructor(
    private readonly options: ScanOptions,
    spool?: Spool,
  ) {
    this.names = new AgentNames(options.agent, options.takenNames);
    this.rulesFor = rulesByAgent(options.config);
    this.merged = new MergedScopes({ ...options, keepsDigests: options.observe !== undefined }, this.rulesFor, spool);
  }

  /** Runs that `since` left out. */
  get runsTooOld(): number {
    return this.merged.runsTooOld;
  }

  get runsOutsideSlice(): number {
    return this.merged.runsOutsideSlice;
  }

  get slice(): SliceFilter {
    return this.options.slice ?? {};
  }

  get unnamedFiles(): TraceFile[] {
    return this.names.unnamedFiles;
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

  /** Ends a scan of only some of the files. Another scanner takes the result in `addPart`. */
  toPart(): ScanPart {
    this.closeScopes();
    return this.merged.toPart();
  }

  addPart(part: ScanPart): void {
    this.merged.addPart(part);
  }

  finish(files: ReadCounts): ScanResult {
    this.closeScopes();
    return this.merged.finish(files);
  }

  private closeScopes(): void {
    for (const scope of this.spanningScopes.values()) scope.close();
  }
}
