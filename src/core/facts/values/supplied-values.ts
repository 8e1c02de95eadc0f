import { isFingerprint, isResultKind, MORE, RESULTS_ONLY } from "./find-values.js";

/**
 * Where a value was first supplied. It has a `run` and a `step` if that was lately, in the present turn. It is
 * `unknown` if the record is too incomplete to say that it came from nowhere.
 */
export type Origin = { source: "person" | "prompt" | "tool" | "nowhere" | "unknown"; run?: string; step?: number };

/** An id, an address or a link in an event. */
export interface TracedValue {
  /** Equal for equal values, also where they are masked. */
  fingerprint: string;
  /** Absent if it was masked or cut. */
  text?: string;
  origin: Origin;
}

/** What a conversation has been supplied with, by fingerprint. */
export interface SuppliedValues {
  /** The latest values, with those that the model came up with itself. */
  recent: Map<string, Origin>;
  /** The fingerprints of earlier values, joined. Only a fingerprint's first character is a capital, so none overlap. */
  packed: Partial<Record<Origin["source"], string>>;
  /** The model has read something that the record lacks. */
  isIncomplete?: boolean;
  hasPrompt?: boolean;
  /** Some result was read only for its links and hashes. */
  lacksIds?: boolean;
  /** One of its turns has ended in the record. */
  hasEarlierTurn?: boolean;
  /** Whether work was handed to a subagent, and whether the record has any subagent's run. */
  subagents?: "lacking" | "recorded";
}

const NOWHERE: Origin = { source: "nowhere" };
const PACKED_SOURCES = ["person", "prompt", "tool", "nowhere"] as const;
const FINGERPRINT = /[A-Z][^A-Z]+/g;
const MAX_RECENT = 1000;
/** A conversation may have 2,000 different values from each source, and at times twice as many. */
const MAX_PACKED_CHARS = 20_000;

export function createSupplied(): SuppliedValues {
  return { recent: new Map(), packed: {} };
}

/** An error supplies only what is new in it, and not what it echoes of the model's own calls. */
export function noteSupplied(
  supplied: SuppliedValues,
  fingerprints: readonly string[],
  origin: Origin,
  isError = false,
): void {
  const { recent, packed } = supplied;
  for (const fingerprint of fingerprints) {
    const known = recent.get(fingerprint);
    if (fingerprint === MORE) supplied.isIncomplete = true;
    else if (fingerprint === RESULTS_ONLY) supplied.lacksIds = true;
    else if (isError && (known !== undefined || packed.nowhere?.includes(fingerprint))) continue;
    else if (known === undefined || known.source === "nowhere") recent.set(fingerprint, origin);
  }
  if (recent.size > MAX_RECENT) packValues(supplied);
}

/** Notes the values of a call's arguments, so that an echo of them can be told. */
export function noteUsed(supplied: SuppliedValues, fingerprints: readonly string[]): void {
  noteSupplied(supplied, fingerprints.filter(isFingerprint), NOWHERE);
}

export function originOf(supplied: SuppliedValues, fingerprint: string): Origin {
  const { recent, packed, isIncomplete, lacksIds, subagents } = supplied;
  const source = PACKED_SOURCES.find((each) => each !== "nowhere" && packed[each]?.includes(fingerprint));
  const origin = source ? { source } : (recent.get(fingerprint) ?? NOWHERE);
  const mayBeLacking = isIncomplete || subagents === "lacking" || (lacksIds && !isResultKind(fingerprint));
  return origin.source === "nowhere" && mayBeLacking ? { source: "unknown" } : origin;
}

/** Shrinks the recent values to five characters each. */
export function packValues(supplied: SuppliedValues): void {
  const { recent, packed } = supplied;
  for (const [fingerprint, { source }] of recent) packed[source] = (packed[source] ?? "") + fingerprint;
  recent.clear();
  for (const source of PACKED_SOURCES) {
    const all = packed[source] ?? "";
    if (all.length <= MAX_PACKED_CHARS) continue;
    const distinct = [...new Set(all.match(FINGERPRINT))].join("");
    // Half is kept free, so that repeats need to be taken out only seldom.
    packed[source] = distinct.slice(-MAX_PACKED_CHARS / 2);
    if (distinct.length > MAX_PACKED_CHARS / 2) supplied.isIncomplete = true;
  }
}
