import type { Finding } from "../../src/core/events/finding.js";
import { setQuery } from "../routing/navigation.js";
import type { Step } from "./outline.js";
import { type Filter, type Row, stepKey, subagentKey } from "./rows.js";
import type { RunTree } from "./run-tree.js";

/** What the URL points at. */
export interface Selection {
  /** The page's run, or one of its subagents. */
  run: string;
  finding?: Finding;
  /** The number that was asked for, which may be that of the step's result. */
  number?: number;
  step?: Step;
  /** Of its row. */
  key?: string;
  /** The URL names a finding that the run lacks. */
  isFindingMissing: boolean;
  isEmpty: boolean;
}

export function selectionIn(query: URLSearchParams, tree: RunTree): Selection {
  const run = query.get("subagent") ?? tree.root;
  const id = query.get("finding");
  const { summary } = tree.get(run);
  const finding = summary?.findings.find((each) => each.id === id);
  const asked = query.get("step") ?? "";
  const number = /^[1-9]\d{0,14}$/.test(asked) ? Number(asked) : finding?.step;
  const step = tree.outlineOf(run)?.stepAt.get(number ?? 0);
  const isSubagent = run !== tree.root && number === undefined;
  return {
    run,
    finding,
    number,
    step,
    key: step ? stepKey(run, step.number) : isSubagent ? subagentKey(run) : undefined,
    isFindingMissing: id !== null && summary !== undefined && finding === undefined,
    isEmpty: run === tree.root && id === null && number === undefined,
  };
}

export function filterIn(query: URLSearchParams): Filter {
  return { search: query.get("q") ?? "", problemsOnly: query.get("show") === "problems" };
}

export interface Target {
  /** Default: the page's run. */
  subagent?: string;
  step?: number;
  finding?: string;
}

export function select({ subagent, finding, step }: Target): void {
  setQuery({ subagent, finding, step });
}

/** Where a row leads, if anywhere. The finding stays chosen within its run, so that its steps stay marked. */
export function targetOf(row: Row, root: string, from: Selection): Target | undefined {
  if (row.kind === "subagent") return { subagent: row.child.run };
  if (row.kind !== "step") return undefined;
  return {
    subagent: row.run === root ? undefined : row.run,
    finding: row.run === from.run ? from.finding?.id : undefined,
    step: row.step.number,
  };
}
