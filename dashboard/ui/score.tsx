import type { JSX } from "preact";
import type { Tone } from "./badge.js";
import { formatScore } from "./wording.js";
import "./score.css";

/** By the bands of the composite. */
function toneOfScore(score: number): Tone {
  if (score < 0.6) return "bad";
  return score <= 0.8 ? "warn" : "good";
}

/** A score from 0 to 1 with its bar. A healthy one stays grey, so that the eye finds the others. */
export function Score({ value, large }: { value: number; large?: boolean }): JSX.Element {
  const tone = toneOfScore(value);
  return (
    <span class={`score tone-${tone === "good" ? "neutral" : tone}${large ? " score-large" : ""}`}>
      <span class="score-value">{formatScore(value)}</span>
      <span class="score-bar">
        <span style={{ width: `${value * 100}%` }} />
      </span>
    </span>
  );
}
