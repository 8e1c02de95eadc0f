import type { TimelineEntry } from "../../src/core/engine/timeline.js";
import type { RunInfo } from "../../src/guard/client/api.js";
import { entriesIn, isProblem, isTroubled, type Outline, type Passage, type Step } from "./outline.js";

interface Placed {
  /** Stays the same as the run grows. */
  key: string;
  run: string;
  /** How many folds and subagents it is inside. */
  depth: number;
}

export type Row = Placed &
  (
    | { kind: "step"; step: Step }
    /** Heads the rounds of a repeat. `isOpen` is absent if there is nothing to hide. */
    | { kind: "fold"; passage: Passage; isOpen?: boolean }
    | { kind: "hidden"; fold: string; rounds: Step[][] }
    | { kind: "subagent"; child: RunInfo; isOpen: boolean }
    /** Stands for the steps of a subagent until they have come. */
    | { kind: "pending" }
  );

export interface Filter {
  problemsOnly: boolean;
  search: string;
}

export interface View {
  outlineOf(run: string): Outline | undefined;
  /** The keys of unfolded repeats and of subagents, and of single steps that are shown though folded. */
  opened: ReadonlySet<string>;
  filter: Filter;
}

export function stepKey(run: string, step: number): string {
  return `step ${step} ${run}`;
}

export function subagentKey(run: string): string {
  return `subagent ${run}`;
}

/** The lines of a run's timeline, with those of its opened subagents among them. */
export function rowsOf(root: string, { outlineOf, opened, filter }: View): Row[] {
  const rows: Row[] = [];
  const needle = filter.search.trim().toLowerCase();
  const entered = new Set<string>();
  const passes = (step: Step): boolean =>
    (!filter.problemsOnly || isProblem(step)) && (needle === "" || mentions(step, needle));

  function addRun(run: string, depth: number): void {
    entered.add(run);
    const outline = outlineOf(run);
    if (outline === undefined) rows.push({ kind: "pending", key: `pending ${run}`, run, depth });
    for (const passage of outline?.passages ?? []) {
      // A search shows every match, so it folds nothing.
      if (passage.rounds.length > 1 && needle === "") addFold(run, depth, passage);
      else for (const round of passage.rounds) for (const step of round) addStep(run, depth, step);
    }
  }

  function addStep(run: string, depth: number, step: Step): void {
    const isShown = passes(step);
    if (isShown) rows.push({ kind: "step", key: stepKey(run, step.number), run, depth, step });
    for (const child of step.children) {
      // Runs that name each other as parents would never end.
      if (entered.has(child.run)) continue;
      const key = subagentKey(child.run);
      const at = rows.push({ kind: "subagent", key, run, depth, child, isOpen: opened.has(key) });
      if (opened.has(key)) addRun(child.run, depth + 1);
      const isWanted = needle === "" ? !filter.problemsOnly || isTroubled(child) : isShown;
      if (!isWanted && rows.length === at) rows.pop();
    }
  }

  function addFold(run: string, depth: number, passage: Passage): void {
    const rounds = passage.rounds.filter((round) => round.some(passes));
    if (rounds.length === 0) return;
    const key = `fold ${passage.rounds[0]?.[0]?.number} ${run}`;
    const isPinned = (step: Step): boolean => step.isLandmark || opened.has(stepKey(run, step.number));
    const groups = hideRounds(rounds, (round) => round.some(isPinned));
    const isOpen = groups.some(({ isHidden }) => isHidden) ? opened.has(key) : undefined;
    rows.push({ kind: "fold", key, run, depth, passage, isOpen });
    for (const { isHidden, rounds } of groups) {
      const placed = { key: `hidden ${rounds[0]?.[0]?.number} ${run}`, run, depth: depth + 1 };
      if (isHidden && !isOpen) rows.push({ kind: "hidden", ...placed, fold: key, rounds });
      else for (const round of rounds) for (const step of round) addStep(run, depth + 1, step);
    }
  }

  addRun(root, 0);
  return rows;
}

/** The first round and the pinned ones stay. So does a lone step between them, since a line would only replace it. */
function hideRounds(all: Step[][], isPinned: (round: Step[]) => boolean): { isHidden: boolean; rounds: Step[][] }[] {
  const groups: { isHidden: boolean; rounds: Step[][] }[] = [];
  for (const [index, round] of all.entries()) {
    const isHidden = index > 0 && !isPinned(round);
    const last = groups.at(-1);
    if (last?.isHidden === isHidden) last.rounds.push(round);
    else groups.push({ isHidden, rounds: [round] });
  }
  return groups.map(({ isHidden, rounds }) => ({ isHidden: isHidden && rounds.flat().length > 1, rounds }));
}

const searchable = new WeakMap<TimelineEntry, string>();

function mentions(step: Step, needle: string): boolean {
  if (step.findings.some(({ type }) => type.includes(needle))) return true;
  return entriesIn(step).some((entry) => {
    const { agent, run, session, id, time, call, batch, type, ...own } = entry.event;
    const text = searchable.get(entry) ?? wordsIn([Object.values(own), entry.verdict.message]).toLowerCase();
    searchable.set(entry, text);
    return text.includes(needle);
  });
}

/** Not JSON, whose escapes would keep a search for a quote or a backslash from matching. */
function wordsIn(value: unknown): string {
  if (typeof value !== "object" || value === null) return String(value ?? "");
  return (Array.isArray(value) ? value : Object.entries(value).flat()).map(wordsIn).join("\n");
}
