import type { JSX } from "preact";
import type { ComparedMeasure } from "../../../src/traces/compare/comparison.js";
import { Badge, type Tone } from "../../ui/badge.js";
import { Text } from "../../ui/text.js";
import { labelOf } from "../../ui/wording.js";

const TONES: Record<NonNullable<ComparedMeasure["verdict"]>, Tone> = {
  worse: "bad",
  better: "good",
  slight: "neutral",
};

/** A bar for each side. The whisker on the later one is the likely range of the change, laid off from the earlier. */
export function MeasureChart({ measure, cells }: { measure: ComparedMeasure; cells: string[] }): JSX.Element {
  const { before, after, interval, verdict } = measure;
  const [name = "", beforeText, afterText, change, range] = cells;
  const [low, high] = interval?.map((end) => Math.max(0, (before ?? 0) + end)) ?? [];
  const full = Math.max(before ?? 0, after ?? 0, high ?? 0) || 1;
  const share = (value: number | null): string => `${(100 * (value ?? 0)) / full}%`;
  return (
    <figure class={`card compare-chart tone-${verdict ? TONES[verdict] : "accent"}`} aria-label={name}>
      <figcaption class="cluster">
        <Text truncate>{name.charAt(0).toUpperCase() + name.slice(1)}</Text>
        {verdict && <Badge tone={TONES[verdict]}>{labelOf(verdict)}</Badge>}
      </figcaption>
      <span class="faint">Before</span>
      <div class="compare-track">
        <div class="compare-before" style={{ width: share(before) }} />
      </div>
      <span class="numeric">{beforeText}</span>
      <span class="faint">After</span>
      <div class="compare-track">
        <div class="compare-after" style={{ width: share(after) }} />
        {low !== undefined && high !== undefined && (
          <div class="compare-range" style={{ left: share(low), width: share(high - low) }} />
        )}
      </div>
      <span class="numeric">{afterText}</span>
      <p class="muted numeric">
        {change === "" ? "Not recorded, so not compared" : change === "0" ? "No change" : change}
        {range && `, likely between ${range}`}
      </p>
    </figure>
  );
}
