/** A program that is used to see whether a service is up. */
export type Probe = "curl" | "wget" | "nc" | "pg_isready";

const DOWN_EXIT_CODES: Record<Probe, number[]> = { curl: [7, 28, 52, 56], wget: [4], nc: [1], pg_isready: [1, 2] };

export const PROBES = Object.keys(DOWN_EXIT_CODES) as Probe[];

/** A probe that is told to be silent prints no error, so only its exit code tells. */
export function foundNothingUp(probe: Probe | undefined, exitCode: number): boolean {
  return probe !== undefined && DOWN_EXIT_CODES[probe].includes(exitCode);
}
