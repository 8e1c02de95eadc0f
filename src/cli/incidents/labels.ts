import { resolve } from "node:path";
import { counted } from "../../core/events/excerpt.js";
import { printableJson } from "../../core/events/printable.js";
import type { RunDetail } from "../../guard/client/api.js";
import type { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { OrchestrationError } from "../../guard/client/orchestration-error.js";
import { allPages, askServer, type ServerFlags } from "../fleet/ask-server.js";
import { deliver, tell } from "../output.js";
import { LineWriter } from "../traces/line-writer.js";
import { EXIT, UsageError } from "../usage-error.js";

interface RunName {
  agent: string;
  run: string;
}

export function exportLabels(
  agent: string | undefined,
  flags: ServerFlags & { output?: string; traces?: string },
): Promise<number> {
  const { output, traces, format } = flags;
  if (traces !== undefined && resolve(traces) === resolve(output ?? "-")) {
    throw new UsageError("the labels and the traces need a file each");
  }
  return askServer(flags, agent, async (client) => {
    if (agent !== undefined) await client.getProcess(agent);
    const labels = (await allPages((page) => client.listLabels({ agent, ...page }))).reverse();
    const values = format === "json" ? [{ labels }] : labels;
    deliver(values.map((value) => `${printableJson(value)}\n`).join(""), output);
    tell(
      labels.length === 0
        ? "No incident has been marked as a false alarm."
        : `Wrote ${counted(labels.length, "label")}.`,
    );
    if (traces !== undefined) await exportRuns(labels, traces, client);
    return EXIT.clean;
  });
}

async function exportRuns(labelled: readonly RunName[], path: string, client: OrchestrationClient): Promise<void> {
  const writer = new LineWriter(path === "-" ? undefined : path);
  const seen = new Set<string>();
  let pruned = 0;
  const writeFamily = async ({ agent, run }: RunName): Promise<void> => {
    const key = JSON.stringify([agent, run]);
    if (seen.has(key)) return;
    seen.add(key);
    let page: RunDetail | undefined;
    try {
      do {
        page = await client.getRun(agent, run, { facts: true, limit: 1000, cursor: page?.nextCursor });
        for (const { event } of page.timeline) writer.write(printableJson(event));
      } while (page.nextCursor !== undefined);
    } catch (error) {
      if (!(error instanceof OrchestrationError && error.code === "not_found")) throw error;
      pruned++;
    }
    for (const child of page?.children ?? []) await writeFamily(child);
  };
  for (const label of labelled) await writeFamily(label);
  writer.close();
  const gone = pruned > 0 ? ` The server no longer has ${counted(pruned, "other run")}.` : "";
  tell(`Wrote the events of ${counted(seen.size - pruned, "run")}.${gone}`);
}
