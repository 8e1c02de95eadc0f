/** `npm run test:faults` runs the full form. */
export const IS_FULL = process.env.TELLTALE_FAULTS === "full";
export const SEED = Number(process.env.TELLTALE_FAULTS_SEED ?? 1);
export const LIMIT = { timeout: IS_FULL ? 3_600_000 : 240_000 };
/** The full form waits longer only because it has more to work off. */
export const PATIENCE = { timeout: IS_FULL ? 300_000 : 90_000, interval: 20 };

/** The full form says what it went through. */
export function report(title: string, figures: object): void {
  if (IS_FULL) process.stderr.write(`${title}: ${JSON.stringify(figures)}\n`);
}
