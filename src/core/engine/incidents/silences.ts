import { fitsPattern } from "../../config/name-pattern.js";
import { parseTime } from "../../events/time.js";

/** Holds back messages for a time. Findings, verdicts, actions and the status are as without it. */
export interface Silence {
  id: string;
  /** Each of these three is a name, or a pattern with `*` and `?`. One that is absent fits all. */
  agent?: string;
  detector?: string;
  tool?: string;
  reason: string;
  by?: string;
  /** RFC 3339. */
  createdAt: string;
  until: string;
}

/** What a silence is matched against. `tool` may list the tools of a loop. */
interface Silenceable {
  type?: string;
  tool?: string;
}

export const MAX_SILENCES = 100;

export function endOf({ until }: Silence): number {
  return parseTime(until) ?? 0;
}

/** Without a `type` and a `tool`, only a silence of the whole agent fits. */
export function silenceOf(silences: readonly Silence[], { type, tool }: Silenceable, now = 0): Silence | undefined {
  const fits = (pattern: string | undefined, names: readonly string[] = []): boolean =>
    pattern === undefined || names.some((name) => fitsPattern(pattern, name));
  return silences.find(
    (each) =>
      now < endOf(each) && fits(each.detector, type === undefined ? [] : [type]) && fits(each.tool, tool?.split(", ")),
  );
}

export function describeSilence({ by, until, reason }: Silence): string {
  return `it was silenced${by ? ` by ${by}` : ""} until ${until}: ${reason}`;
}
