import { counted } from "../../core/events/excerpt.js";
import { isAlarm } from "../../core/events/finding.js";
import { Forwarder } from "../../guard/client/forwarder.js";
import type { OrchestrationClient } from "../../guard/client/orchestration-client.js";
import { OrchestrationError } from "../../guard/client/orchestration-error.js";
import { retryDelay, waitAtMost } from "../../guard/client/waiting.js";
import type { Place } from "../../traces/readers/format.js";
import type { ScanResult } from "../../traces/scan/result.js";
import { findConfig } from "../find-config.js";
import { tellTrouble } from "../traces/input-trouble.js";
import { Progress } from "../traces/progress.js";
import { type InputFlags, scanAndShare } from "../traces/read-input.js";
import { UsageError } from "../usage-error.js";
import { adviceOn, askServer, type ServerFlags, serverOf, show } from "./ask-server.js";
import { ImportedEvents } from "./imported-events.js";
import type { ImportedFile } from "./imported-file.js";

/** The server's counts for the import. `findings` and `alarms` count only those that its events created. */
type Tally = Record<"accepted" | "duplicate" | "rejected" | "findings" | "alarms", number>;

/** How long one batch is tried: enough for the server to restart. */
const RETRY_FOR_MS = 60_000;
const FILES_AT_ONCE = 8;
const MAX_TRIES = 8;
const MAX_LISTED_REJECTIONS = 20;

export function importTraces(paths: string[], flags: ServerFlags & InputFlags): Promise<number> {
  return askServer(flags, undefined, async (client) => {
    const setup = await findConfig(flags.config);
    // A missing server or a wrong token should show before the reading, which may be long.
    await client.getServerHealth().catch(rethrowUnlessBusy);
    await withRetries(() => client.sendEvents([], { import: true }));
    const events = new ImportedEvents();
    try {
      const [scanned] = (await scanAndShare(paths, flags, [{ ...setup, observe: events.observe }], [events])).results;
      await compareWithServer(events.files, client);
      const tally = await send(events, flags, scanned.problems);
      const { runs, scorecards, files, warnings, problems } = scanned;
      const exitCode = tellTrouble(scanned);
      const result = { ...tally, runs: runs.length, agents: scorecards.length, files, warnings, problems };
      if (events.count > 0 || flags.format === "json") show(flags, result, () => summary(tally, scanned));
      return exitCode;
    } finally {
      events.close();
    }
  });
}

async function compareWithServer(files: readonly ImportedFile[], client: OrchestrationClient): Promise<void> {
  const { processes } = await withRetries(() => client.listProcesses());
  const known = new Set(processes.map(({ name }) => name));
  let done = 0;
  const progress = new Progress(
    process.stderr,
    () => `Comparing with the server: ${done} of ${counted(files.length, "file")}`,
  );
  try {
    for (; done < files.length; done += FILES_AT_ONCE) {
      progress.show();
      const some = files.slice(done, done + FILES_AT_ONCE);
      await Promise.all(some.map((file) => withRetries(() => file.compareWithServer(client, known))));
    }
  } finally {
    progress.clear();
  }
}

async function send(events: ImportedEvents, flags: ServerFlags, problems: ScanResult["problems"]): Promise<Tally> {
  const tally = { accepted: 0, duplicate: 0, rejected: 0, findings: 0, alarms: 0 };
  const origins = new Map<string, { source: string } & Place>();
  const forwarder = new Forwarder({
    ...serverOf(flags),
    import: true,
    timeoutMs: RETRY_FOR_MS / 2,
    // Each batch is flushed before the next is made, so only a single huge event can get near this.
    maxBufferedBytes: Number.MAX_SAFE_INTEGER,
    onAnswer({ accepted, duplicate, findings }) {
      tally.accepted += accepted;
      tally.duplicate += duplicate;
      tally.findings += findings.length;
      tally.alarms += findings.filter(isAlarm).length;
    },
    onRejected(id, reason) {
      if (++tally.rejected > MAX_LISTED_REJECTIONS) return;
      problems.push({ source: "", ...origins.get(id), message: `the server rejected an event: ${reason}` });
    },
  });
  const all = counted(events.count, "event");
  const describe = (): string => `Sending: ${forwarder.stats.delivered.toLocaleString("en-US")} of ${all}`;
  const progress = new Progress(process.stderr, describe);
  const flush = async (): Promise<void> => {
    if (await forwarder.flush(RETRY_FOR_MS)) return origins.clear();
    const { failure, stats } = forwarder;
    const done = `${stats.delivered} of ${all} got through. Import again to send the rest; nothing is counted twice.`;
    throw new UsageError(`${failure ? adviceOn(failure) : "The server is too slow."}\n${done}`);
  };
  try {
    for (const { event, source, place } of events.inOrder()) {
      origins.set(forwarder.send(event), { source, ...place });
      if (!forwarder.hasFullBatch) continue;
      await flush();
      progress.show();
    }
    await flush();
  } finally {
    progress.clear();
    await forwarder.close(0);
  }
  return tally;
}

function rethrowUnlessBusy(error: unknown): void {
  if (!(error instanceof OrchestrationError && error.isTransient && error.status > 0)) throw error;
}

async function withRetries<Answer>(ask: () => Promise<Answer>): Promise<Answer> {
  for (let tries = 1; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof OrchestrationError && error.isTransient) || tries >= MAX_TRIES) throw error;
      await waitAtMost(Math.min(error.retryAfterMs ?? retryDelay(tries), RETRY_FOR_MS));
    }
  }
}

function summary({ accepted, duplicate, rejected, findings, alarms }: Tally, scanned: ScanResult): string {
  const { runs, scorecards, files } = scanned;
  const open = runs.filter(({ status }) => status === "open").length;
  const read = `${counted(runs.length, "run")} of ${counted(scorecards.length, "agent")}`;
  return [
    `Read ${read} in ${counted(files.read, "file")}.`,
    `Imported ${counted(accepted, "event")}, with ${counted(findings, "finding")} (${counted(alarms, "alarm")}).`,
    duplicate > 0 && `The server had ${counted(duplicate, "event")} already.`,
    rejected > 0 && `It rejected ${counted(rejected, "event")}.`,
    accepted > 0 && open > 0 && `${counted(open, "run")} never ended, and may get more findings within a minute.`,
    files.skipped > 0 && `Skipped ${counted(files.skipped, "file that is no trace", "files that are no traces")}.`,
  ]
    .filter(Boolean)
    .join("\n");
}
