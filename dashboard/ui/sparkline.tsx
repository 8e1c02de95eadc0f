import type { JSX } from "preact";
import type { Tone } from "./badge.js";
import "./sparkline.css";

interface SparklineProps {
  /** Oldest first, from `min` to `max`. */
  values: readonly number[];
  /** What it shows, in words. */
  label: string;
  min?: number;
  max?: number;
  tone?: Tone;
  width?: number;
  height?: number;
}

const INSET = 3;

export function Sparkline(props: SparklineProps): JSX.Element {
  const { values, label, min = 0, max = 1, tone = "neutral", width = 88, height = 28 } = props;
  const points = values.map((value, index) => ({
    x: INSET + (width - 2 * INSET) * (values.length === 1 ? 1 : index / (values.length - 1)),
    y: INSET + (height - 2 * INSET) * (1 - (value - min) / (max - min || 1)),
  }));
  const line = points.map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`).join(" ");
  const last = points.at(-1);
  return (
    <svg class={`sparkline tone-${tone}`} width={width} height={height} role="img" aria-label={label}>
      {points.length > 1 && <polygon points={`${INSET},${height} ${line} ${width - INSET},${height}`} />}
      <polyline points={line} />
      {last && <circle cx={last.x} cy={last.y} r={2} />}
    </svg>
  );
}
