import type { ScoreName } from "../../src/core/config/settings.js";
import { printable } from "../../src/core/events/printable.js";

export const SCORE_LABELS: Record<ScoreName | "composite", string> = {
  composite: "Health",
  reliability: "Reliability",
  efficiency: "Efficiency",
  memoryHygiene: "Memory hygiene",
};

const WHOLE = new Intl.NumberFormat("en");

/** `false_success` as "False success". */
export function labelOf(id: string): string {
  const words = printable(id).replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export function formatCount(count: number): string {
  return WHOLE.format(count);
}

/** "1 run", "1,200 runs". */
export function counted(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** From 0 to 1, as in the API and the config. Rounded down, so that only a perfect score reads 1.00. */
export function formatScore(score: number): string {
  return (Math.floor(score * 100 + 1e-6) / 100).toFixed(2);
}
