import type { JSX } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { SEVERITY_LOOKS } from "../ui/badge.js";
import type { Step } from "./outline.js";
import { slicesOf } from "./overview.js";

const MAX_SLICES = 120;

interface OverviewStripProps {
  steps: readonly Step[];
  /** The number of the selected step. */
  selected?: number;
  onPick(step: number): void;
}

/** The whole run at a glance. It is a short cut for the pointer: the list and the findings say all that it does. */
export function OverviewStrip({ steps, selected = 0, onPick }: OverviewStripProps): JSX.Element {
  const slices = useMemo(() => slicesOf(steps, MAX_SLICES), [steps]);
  const marked = slices.findLast(({ from }) => from <= selected);
  // The list beside it renders with each scroll.
  const pick = useRef(onPick);
  pick.current = onPick;
  return useMemo(
    () => (
      <div class="overview" aria-hidden="true">
        {slices.map((slice) => {
          const { from, to, target, kind, severity } = slice;
          const marks = severity ? ` overview-marked tone-${SEVERITY_LOOKS[severity].tone}` : "";
          return (
            // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/noStaticElementInteractions: see above.
            <span
              key={from}
              class={`overview-${kind}${marks}${slice === marked ? " overview-selected" : ""}`}
              title={from === to ? `Step ${from}` : `Steps ${from} to ${to}`}
              onClick={() => pick.current(target)}
            />
          );
        })}
      </div>
    ),
    [slices, marked],
  );
}
