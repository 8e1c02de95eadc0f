import { fitsPattern } from "../../config/name-pattern.js";
import type { Duration } from "../../config/settings.js";
import { parseDuration } from "../../events/duration.js";
import { excerpt } from "../../events/excerpt.js";
import { nearMiss } from "../../events/spelling.js";
import { formatTime } from "../../events/time.js";
import type { Silence } from "./silences.js";

/** What a person asks for. */
export interface SilenceRequest extends Pick<Silence, "agent" | "detector" | "tool" | "reason" | "by"> {
  /** How long it lasts, up to 30 days. */
  for: Duration;
}

const MAX_SECONDS = 30 * 86_400;
const MAX_NAME_LENGTH = 256;

/** Throws a `RangeError` that names the mistake. `detectors` are the ids that exist. */
export function makeSilence(request: SilenceRequest, id: string, now: number, detectors: readonly string[]): Silence {
  const { agent, detector, tool, reason, by } = request;
  const seconds = parseDuration(request.for);
  if (!seconds || seconds > MAX_SECONDS) {
    throw new RangeError('A silence needs "for", a duration such as 30m or 2h, of at most 30d.');
  }
  if (typeof reason !== "string" || reason.trim() === "") throw new RangeError('A silence needs a "reason".');
  for (const [key, name] of Object.entries({ agent, detector, tool, by })) {
    if (name === undefined || (typeof name === "string" && name !== "" && name.length <= MAX_NAME_LENGTH)) continue;
    throw new RangeError(`A silence's "${key}" must be a text of 1 to ${MAX_NAME_LENGTH} characters.`);
  }
  if (detector !== undefined && !detectors.some((each) => fitsPattern(detector, each))) {
    const meant = nearMiss(detector, detectors);
    throw new RangeError(
      `There is no detector "${excerpt(detector, 60)}"${meant ? `; did you mean "${meant}"?` : "."}`,
    );
  }
  const times = { createdAt: formatTime(now), until: formatTime(now + Math.ceil(seconds * 1000)) };
  return { id, agent, detector, tool, reason: excerpt(reason, 500), by: by && excerpt(by, 100), ...times };
}
