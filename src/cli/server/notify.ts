import { type CheckedConfig, settingsFor } from "../../core/config/parse-config.js";
import { counted } from "../../core/events/excerpt.js";
import { nearest } from "../../core/events/spelling.js";
import { type Destination, destinationsOf, identityOf, isEscalation } from "../../guard/notify/destination.js";
import { sendTest } from "../../guard/notify/send-test.js";
import { table } from "../../traces/reports/terminal.js";
import { findConfig } from "../find-config.js";
import { deliver, terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";

/** Sends a test to each destination, whatever its filters. Returns exit code 1 if any send failed. */
export async function notifyTest(flags: { config?: string; destination?: string; agent?: string }): Promise<number> {
  const { config, configPath } = await findConfig(flags.config);
  const all = flags.agent === undefined ? everyDestination(config) : destinationsFor(config, flags.agent);
  if (all.length === 0) {
    throw new UsageError(
      configPath === undefined
        ? "There is no telltale.yaml here. Name a config that has notifications with --config."
        : `${configPath} has no destination to test. Add one to notifications.`,
    );
  }
  const chosen = flags.destination === undefined ? all : named(flags.destination, all);
  const link = settingsFor(config).server.publicUrl;
  const results = await Promise.all(
    chosen.map(async (destination) => ({ ...destination, ...(await sendTest(destination, flags.agent, link)) })),
  );

  const { colors } = terminalOf(process.stdout);
  const rows = results.map(({ name, type, result, reason }) => [
    result === "sent" ? { text: "sent", paint: colors.green } : { text: "failed", paint: colors.red },
    name,
    { text: type, paint: colors.dim },
    reason,
  ]);
  const sent = results.filter(({ result }) => result === "sent").length;
  deliver(`${table(rows)}\n\n${sent} of ${counted(results.length, "destination")} took the test.\n`);
  return sent === results.length ? EXIT.clean : EXIT.findings;
}

function destinationsFor(config: CheckedConfig, agent?: string): Destination[] {
  return destinationsOf(settingsFor(config, agent), agent);
}

/** The shared destinations, and those that only an agent's own block has. */
function everyDestination(config: CheckedConfig): Destination[] {
  const unique = new Map<string, Destination>();
  for (const agent of [undefined, ...Object.keys(config.agents ?? {})]) {
    for (const destination of destinationsFor(config, agent)) {
      // The shared escalation target is named after each agent, so its name must not make it a different destination.
      const identity = identityOf(isEscalation(destination) ? { ...destination, name: "" } : destination);
      if (!unique.has(identity)) unique.set(identity, destination);
    }
  }
  return [...unique.values()];
}

function named(wanted: string, all: Destination[]): Destination[] {
  const matching = all.filter(({ name }) => name === wanted);
  if (matching.length > 0) return matching;
  const names = all.map(({ name }) => name);
  throw new UsageError(`"${wanted}" is no destination; the nearest is "${nearest(wanted, names)}".`);
}
