import { stringify } from "yaml";
import { counted } from "../../core/events/excerpt.js";
import { printable } from "../../core/events/printable.js";
import type { ConfigPreview, PreviewTally } from "../../guard/client/api.js";
import type { ConfigChange } from "../../guard/client/queries.js";
import { type Cell, paragraph, type Terminal, table } from "../../traces/reports/terminal.js";
import { askServer, show } from "../fleet/ask-server.js";
import { EXIT } from "../usage-error.js";
import { attributionOf } from "./attribution.js";
import { type ActFlags, describeAct, findIncident } from "./incidents.js";

export function falseAlarm(prefix: string, flags: ActFlags & { apply?: boolean }): Promise<number> {
  return askServer(flags, undefined, async (client) => {
    const before = await findIncident(prefix, client);
    const marked = await client.markFalseAlarm(before.id, attributionOf(flags));
    const { reason, change, preview } = marked.suggestion;
    const applied = flags.apply === true && change !== undefined;
    if (applied) await client.updateConfig(marked.agent, change as ConfigChange);
    show(flags, { ...marked, applied }, (terminal) => {
      const yaml = change && stringify({ agents: { [marked.agent]: change } }).trimEnd();
      const outcome = applied
        ? "Applied on the server. A guard that runs beside the agent reads its own config, so make the change there too."
        : `The config is unchanged.${change ? " Run this again with --apply, or put the change into your config." : ""}`;
      return [
        describeAct(before, marked),
        paragraph(terminal, reason, 0),
        yaml?.replace(/[^\n]+/g, (line) => `  ${terminal.colors.green(printable(line))}`),
        preview && renderPreview(preview, terminal),
        paragraph(terminal, outcome, 0, terminal.colors.bold),
      ]
        .filter(Boolean)
        .join("\n\n");
    });
    return EXIT.clean;
  });
}

function renderPreview({ runs, truncated, current, proposed }: ConfigPreview, { colors }: Terminal): string {
  const row = (name: string, count: (tally: PreviewTally) => number): [string, number, number] => [
    name,
    count(current),
    count(proposed),
  ];
  const types = Object.keys({ ...current.stats.byType, ...proposed.stats.byType });
  const details = [
    ...types.map((type) => row(`${type} findings`, ({ stats }) => stats.byType[type]?.count ?? 0)),
    row("runs it would have nudged", ({ verdicts }) => verdicts.nudge),
    row("runs it would have blocked", ({ verdicts }) => verdicts.block),
    row("runs it would have stopped", ({ verdicts }) => verdicts.stop),
  ];
  const head = ["", "before", "after"].map((text): Cell => ({ text, paint: colors.dim, right: true }));
  const rows = [
    row("runs with an alarm", ({ alarmedRuns }) => alarmedRuns),
    ...details.filter(([, before, after]) => before + after > 0),
  ];
  const reach = truncated ? ", as far back as a preview reaches" : "";
  return `${colors.bold(`Preview on ${counted(runs, "recent run")}${reach}`)}\n${table([head, ...rows])}`;
}
