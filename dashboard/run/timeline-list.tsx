import type { JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { SEVERITY_LOOKS } from "../ui/badge.js";
import { useShortcuts } from "../ui/shortcuts.js";
import type { RowWindow } from "./row-window.js";
import type { Row } from "./rows.js";
import type { RunTree } from "./run-tree.js";
import { findingOn, RowContent } from "./timeline-row.js";
import type { Timeline } from "./use-timeline.js";
import "./timeline-list.css";

const CURSOR_ID = "timeline-cursor";

interface TimelineListProps {
  tree: RunTree;
  timeline: Timeline;
  view: RowWindow;
}

/** Only the rows in view exist, so the focus stays on the list and names its current row. */
export function TimelineList({ tree, timeline, view }: TimelineListProps): JSX.Element {
  const { rows, cursor, selection, moveTo, toggle } = timeline;
  const current = rows[cursor];

  useLayoutEffect(() => {
    if (current) view.show(cursor, timeline.isJump);
  }, [timeline.reveal]);

  function moveBy(distance: number): void {
    const index = current ? cursor + distance : Math.abs(distance) > 1 ? view.first + distance : view.first;
    const row = rows[Math.max(0, Math.min(rows.length - 1, index))];
    if (row) moveTo(row);
    view.scroller.current?.focus({ preventScroll: true });
  }

  function leave(row: Row): void {
    const above = rows.findLast(({ depth }, index) => index < cursor && depth < row.depth);
    if (isExpanded(row)) toggle(row);
    else if (above) moveTo(above);
  }

  const page = Math.max(2, view.end - view.first - 2);
  const keys: Record<string, () => void> = {
    ArrowDown: () => moveBy(1),
    ArrowUp: () => moveBy(-1),
    PageDown: () => moveBy(page),
    PageUp: () => moveBy(-page),
    End: () => moveBy(Number.POSITIVE_INFINITY),
    Home: () => moveBy(Number.NEGATIVE_INFINITY),
    ArrowRight: () => current && isExpanded(current) === false && toggle(current),
    ArrowLeft: () => current && leave(current),
    Enter: () => current && toggle(current),
    " ": () => current && toggle(current),
  };
  useShortcuts({ j: () => moveBy(1), k: () => moveBy(-1) });

  function onKeyDown(event: KeyboardEvent): void {
    const action = keys[event.key];
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  function item(index: number): JSX.Element | undefined {
    const row = rows[index];
    if (row === undefined) return undefined;
    const finding = findingOn(row, selection.finding);
    const marks = finding ? ` timeline-marked tone-${SEVERITY_LOOKS[finding.severity].tone}` : "";
    const isCited = finding !== undefined && finding.id === selection.finding?.id;
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list has the focus and the keys.
      <div
        key={row.key}
        id={index === cursor ? CURSOR_ID : undefined}
        role="treeitem"
        class={`timeline-row timeline-${row.kind}${marks}${isCited ? " timeline-cited" : ""}`}
        style={{ "--index": String(index), "--depth": String(row.depth) }}
        aria-level={row.depth + 1}
        aria-selected={row.key === selection.key}
        aria-expanded={isExpanded(row)}
        onClick={() => {
          moveTo(row);
          toggle(row);
        }}
      >
        <RowContent row={row} tree={tree} chosen={selection.finding} />
      </div>
    );
  }

  const drawn = current ? [...new Set([...view.indexes, cursor])].sort((one, other) => one - other) : view.indexes;
  return (
    <div
      ref={view.scroller}
      class="timeline-list"
      role="tree"
      aria-label="Steps"
      aria-activedescendant={current && CURSOR_ID}
      tabIndex={0}
      onScroll={view.onScroll}
      onKeyDown={onKeyDown}
    >
      <div class="timeline-rows" role="none" style={{ "--count": String(rows.length) }}>
        {drawn.map(item)}
      </div>
    </div>
  );
}

function isExpanded(row: Row): boolean | undefined {
  return row.kind === "hidden" ? false : "isOpen" in row ? row.isOpen : undefined;
}
