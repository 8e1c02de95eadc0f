import { fitsPattern } from "../../core/config/name-pattern.js";
import type { SilenceRequest } from "../../core/engine/incidents/silence-request.js";
import type { Silence } from "../../core/engine/incidents/silences.js";
import { printable } from "../../core/events/printable.js";
import { table } from "../../traces/reports/terminal.js";
import { askServer, type ServerFlags, show } from "../fleet/ask-server.js";
import { tell } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { attributionOf } from "./attribution.js";
import { byPrefix, shortId } from "./short-id.js";

export function list(flags: ServerFlags): Promise<number> {
  return askServer(flags, undefined, async (client) => {
    const silences = (await client.listSilences()).items;
    show(flags, { silences }, ({ colors }) => {
      const head = ["id", "covers", "until", "by", "reason"].map((text) => ({ text, paint: colors.dim }));
      const rows = silences.map((each) => [shortId(each.id), scopeOf(each), each.until, each.by ?? "", each.reason]);
      return rows.length === 0 ? "No silences." : table([head, ...rows], 0);
    });
    return EXIT.clean;
  });
}

export function add(flags: ServerFlags & SilenceRequest): Promise<number> {
  const { agent, detector, tool, reason } = flags;
  if ((agent ?? detector ?? tool) === undefined) {
    throw new UsageError('name an --agent, a --detector or a --tool; to silence everything, write --agent "*"');
  }
  if (/^[\d.]+$/.test(String(flags.for))) throw new UsageError(`--for ${flags.for} has no unit; write 30m or 2h`);
  return askServer(flags, undefined, async (client) => {
    const { by } = attributionOf(flags);
    const { processes } = await client.listProcesses();
    const silence = await client.createSilence({ agent, detector, tool, for: flags.for, reason, by });
    show(flags, silence, () =>
      printable(
        `Silenced ${scopeOf(silence)} until ${silence.until}. To end it: telltale silences end ${shortId(silence.id)}`,
      ),
    );
    if (agent !== undefined && !processes.some(({ name }) => fitsPattern(agent, name))) {
      tell(`The server has no agent "${agent}" yet, so check the name.`);
    }
    return EXIT.clean;
  });
}

export function end(prefix: string, flags: ServerFlags & { by?: string }): Promise<number> {
  return askServer(flags, undefined, async (client) => {
    const { id } = byPrefix(prefix, (await client.listSilences()).items, "silence", "silences");
    const silence = await client.endSilence(id, attributionOf(flags));
    show(flags, silence, () => printable(`Ended the silence of ${scopeOf(silence)}.`));
    return EXIT.clean;
  });
}

function scopeOf({ agent, detector, tool }: Silence): string {
  const named = Object.entries({ agent, detector, tool }).filter(([, name]) => name !== undefined);
  return named.map((pair) => pair.join(" ")).join(", ") || "everything";
}
