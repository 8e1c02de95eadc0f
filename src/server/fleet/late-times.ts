/** A shorter lag may be a sender's batching or its retries, and hides nothing from a view of the last hour. */
export const SHORTEST_LAG_MS = 30 * 60_000;
/** Older times from a sender that does not state its clock are taken for a record of the past. */
const LONGEST_DOUBTED_AGE_MS = 24 * 3_600_000;

/** Whether a time of this age may be the present by a wrong clock, and would be missed in a view of the last hour. */
export function mayBeBehind(ageMs: number): boolean {
  return ageMs >= SHORTEST_LAG_MS && ageMs <= LONGEST_DOUBTED_AGE_MS;
}
