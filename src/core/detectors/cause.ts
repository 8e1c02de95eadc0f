import { excerpt } from "../events/excerpt.js";
import type { Cause } from "../events/finding.js";
import { MASK } from "../events/secrets/secrets.js";
import { errorPattern } from "../facts/results/error-pattern.js";

/** The group of the detectors that see one trouble from several sides: calls that fail or repeat, and the rates. */
export const FAILING = "failing";

/** Gives undefined if neither part is known. */
export function causeOf(tool: unknown, pattern?: unknown): Cause | undefined {
  const cause: Cause = {};
  if (typeof tool === "string" && tool !== "") cause.tool = excerpt(tool);
  if (typeof pattern === "string" && pattern !== "" && pattern !== MASK) cause.error = excerpt(pattern);
  return cause.tool === undefined && cause.error === undefined ? undefined : cause;
}

/** The cause of a finding whose detector names none: the `tool` and the `error` in its evidence. */
export function causeIn({ tool, error, args }: Record<string, unknown>): Cause | undefined {
  return causeOf(tool, typeof error === "string" && errorPattern(error, typeof args === "string" ? args : ""));
}

export function isSameCause(one: Cause | undefined, other: Cause | undefined): boolean {
  return one?.tool === other?.tool && one?.error === other?.error;
}

/** The cause that at least half of the failures have, the latest one's first. Otherwise none explains a rate. */
export function mainCause(failures: readonly (Cause | undefined)[]): Cause | undefined {
  const isMain = (cause: Cause | undefined): boolean =>
    failures.filter((each) => isSameCause(each, cause)).length * 2 >= failures.length;
  // Boyer and Moore's vote finds the only cause that can have a majority, in one pass.
  let leader: Cause | undefined;
  let lead = 0;
  for (const cause of failures) {
    if (lead === 0) leader = cause;
    lead += isSameCause(cause, leader) ? 1 : -1;
  }
  return [failures.at(-1), leader].find(isMain);
}
