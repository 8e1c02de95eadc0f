import type { Settings } from "../../core/config/settings.js";

/** A guard that never stops its agent says so on the events that it forwards, so that a server promises no pause. */
export function statedMode({ guard: { mode } }: Settings): { guardMode: string } | undefined {
  return mode === "enforce" ? undefined : { guardMode: mode };
}
