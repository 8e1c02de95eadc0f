import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { setQuery, useRoute } from "../routing/navigation.js";
import { type Filter, type Row, rowsOf, stepKey, subagentKey } from "./rows.js";
import type { RunTree } from "./run-tree.js";
import { filterIn, type Selection, select, selectionIn, type Target, targetOf } from "./selection.js";

/** The rows of the timeline, where the reader is in them, and the ways to move. */
export interface Timeline {
  rows: readonly Row[];
  filter: Filter;
  selection: Selection;
  /** The index of the row that keys act on, or -1. It may rest on a fold, which cannot be selected. */
  cursor: number;
  /** Changes whenever the cursor's row should be brought into view. */
  reveal: string;
  /** The cursor came from elsewhere than a row nearby. */
  isJump: boolean;
  moveTo(row: Row): void;
  /** Goes to a step that may be folded away or filtered out. */
  jumpTo(target: Target): void;
  toggle(row: Row): void;
}

export function useTimeline(tree: RunTree): Timeline {
  const { query } = useRoute();
  const selection = selectionIn(query, tree);
  const filter = filterIn(query);
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const [moved, setMoved] = useState<{ key: string; selected: string | undefined }>();
  const [jumps, setJumps] = useState(0);
  const open = (keys: string[]): void => setOpened((before) => new Set([...before, ...keys]));

  const isJump = moved === undefined || moved.selected !== selection.key;
  const cursorKey = isJump ? selection.key : moved.key;
  const lineage = tree.lineageOf(selection.run);
  useLayoutEffect(() => {
    for (const run of lineage) tree.load(run);
    if (!isJump) return;
    // What was jumped to stays in sight afterwards, so that rows do not shift under the next click.
    open([...lineage.map(subagentKey), ...(selection.key ? [selection.key] : [])]);
  }, [selection.key, JSON.stringify(lineage), jumps]);

  // A selected step must not be folded away when a live run repeats it.
  const pinned = selection.step && selection.key;
  const rows = useMemo(
    () =>
      rowsOf(tree.root, {
        outlineOf: (run) => tree.outlineOf(run),
        opened: pinned ? new Set([...opened, pinned]) : opened,
        filter,
      }),
    [tree.version, opened, pinned, filter.search, filter.problemsOnly],
  );
  const cursor = useMemo(() => rows.findIndex(({ key }) => key === cursorKey), [rows, cursorKey]);

  function moveTo(row: Row): void {
    const target = targetOf(row, tree.root, selection);
    const selected = row.kind === "subagent" || row.kind === "step" ? row.key : selection.key;
    setMoved({ key: row.key, selected });
    if (target) select(target);
  }

  function jumpTo(target: Target): void {
    setMoved(undefined);
    setJumps((count) => count + 1);
    setQuery({ q: undefined, show: undefined });
    select(target);
  }

  function toggle(row: Row): void {
    if (row.kind === "hidden") {
      open([row.fold]);
      const first = row.rounds[0]?.[0];
      if (first) moveTo({ ...row, kind: "step", key: stepKey(row.run, first.number), step: first });
    } else if ((row.kind === "fold" || row.kind === "subagent") && row.isOpen !== undefined) {
      if (row.isOpen) setOpened((before) => new Set([...before].filter((key) => key !== row.key)));
      else open([row.key]);
    }
  }

  const reveal = JSON.stringify([cursorKey, cursor >= 0, jumps, filter]);
  return { rows, filter, selection, cursor, reveal, isJump, moveTo, jumpTo, toggle };
}
