import { counted } from "../../core/events/excerpt.js";
import { describeFilter, filterOf, type SliceFilter } from "../../core/events/slice-filter.js";
import type { RunInfo } from "../../guard/client/api.js";
import { type Cell, type Terminal, table } from "../../traces/reports/terminal.js";
import { EXIT, UsageError } from "../usage-error.js";
import { askServer, type ServerFlags, show } from "./ask-server.js";
import { ago } from "./status-text.js";

type RunsFlags = ServerFlags & SliceFilter & { session?: string; since?: string; limit: string };

export function runs(agent: string | undefined, flags: RunsFlags): Promise<number> {
  if (!/^\d+$/.test(flags.limit)) throw new UsageError(`--limit ${flags.limit} is no whole number`);
  return askServer(flags, agent, async (client) => {
    // A misspelt name must not read as an agent without runs.
    if (agent !== undefined) await client.getProcess(agent);
    const { session, since } = flags;
    const page = await client.listRuns({ ...filterOf(flags), agent, session, since, limit: Number(flags.limit) });
    const listed = page.items.toReversed();
    const truncated = page.nextCursor !== undefined;
    const filter = describeFilter(flags);
    const total = `${counted(listed.length, "run")}${filter && ` with ${filter}`}.`;
    const summary = truncated ? `The latest ${total} --limit shows more.` : total;
    show(flags, { runs: listed, truncated }, (terminal) =>
      listed.length === 0 ? summary : `${render(listed, terminal)}\n\n${terminal.colors.bold(summary)}`,
    );
    return EXIT.clean;
  });
}

/** A column that no run has a value for is left out. */
function render(listed: readonly RunInfo[], terminal: Terminal): string {
  const fields = ["agent", "run", "status", "worst", "score", "version", "environment", "user", "model"] as const;
  const shown = fields.filter((field) => listed.some((run) => run[field] !== undefined));
  const rows = listed.map((run): Cell[] => [
    ...shown.map((field) => String(run[field] ?? "")),
    run.untimed ? "no time" : ago(run.startedAt, Date.now()),
  ]);
  return table([[...shown, "started"].map((text) => ({ text, paint: terminal.colors.dim })), ...rows], 0);
}
