import type { Settings } from "../../../core/config/settings.js";
import { type AnyEvent, type EventOf, isEvent, LONE_REPLY } from "../../../core/events/event.js";
import { excerpt } from "../../../core/events/excerpt.js";
import type { Finding } from "../../../core/events/finding.js";
import { isObject, type JsonObject } from "../../../core/events/json.js";
import { MASK } from "../../../core/events/secrets/secrets.js";
import { argumentsOf } from "../../../core/facts/call-facts.js";
import { toolSettings } from "../../../core/facts/tool-settings.js";
import { asConfigChange, type Change } from "../../../traces/backtest/config-changes.js";
import { loosen } from "../../../traces/backtest/loosen.js";

// The changes that might avoid some alarms. Only a replay tells which of them do.

export interface Candidate {
  change: JsonObject;
  /** What the change does, as a sentence. */
  effect: string;
}

/** Replays the runs under a change, and gives the alarms that it has failed to avoid. */
export type Judge = (change: JsonObject) => Promise<Finding[]>;

const MAX_TOOLS = 2;
const MAX_REPLIES = 10;
const MAX_THRESHOLD_TRIALS = 24;
const MAX_SEVERITY_TRIALS = 4;
const ABOUT_SENDS = ["duplicate_action", "missing_approval"];
const ABOUT_REPLIES = ["empty_response", "no_reply"];

const KINDS = {
  poll: "a tool that is meant to be repeated while the agent waits",
  read: "a tool that changes nothing",
  write: "a tool that changes something, but sends nothing out",
};

/** Settings of the tools that the alarms blame, those that permit the least first. */
export function toolCandidates(
  alarms: readonly Finding[],
  events: readonly AnyEvent[],
  { tools }: Settings,
): Candidate[] {
  const blamed = new Set(alarms.flatMap(({ cause }) => (cause?.tool ? [cause.tool, ...cause.tool.split(", ")] : [])));
  const calls = events.filter((event) => isEvent(event, "tool_call"));
  const names = [...new Set(calls.map(({ tool }) => tool))].filter((name) => blamed.has(excerpt(name)));
  const isAboutSends = alarms.some(({ type }) => ABOUT_SENDS.includes(type));
  const kinds = isAboutSends ? (["write", "read"] as const) : (["poll", "read", "write"] as const);
  return names.slice(0, MAX_TOOLS).flatMap((name) => {
    // A key is a pattern, and has no escapes. The one that fits the fewest other names has `?` for each `*`.
    const key = name.replaceAll("*", "?");
    const tool = `"${excerpt(name)}"${key.includes("?") ? " (and any name with another character for its * or ?)" : ""}`;
    const set = (settings: JsonObject, effect: string): Candidate => ({
      change: { tools: { [key]: settings } },
      effect,
    });
    const own = calls.filter((call) => call.tool === name && call.run === alarms[0]?.run);
    const ignored = varyingArguments(own);
    const ignoreArgs = [...new Set([...(toolSettings(tools, name).ignoreArgs ?? []), ...ignored])];
    const ignoring = `Ignore ${excerpt(ignored.join(", "))} when calls of ${tool} are compared`;
    return [
      isAboutSends && set({ approval: false }, `Let ${tool} be called without an approval.`),
      ...kinds.map((kind) => set({ kind }, `Treat ${tool} as ${KINDS[kind]}.`)),
      ignored.length > 0 && set({ ignoreArgs }, `${ignoring}.`),
      ignored.length > 0 && set({ kind: "poll", ignoreArgs }, `${ignoring}, and treat it as ${KINDS.poll}.`),
      set({ exempt: true }, `Never count calls of ${tool} as repeats.`),
    ].filter((candidate) => candidate !== false);
  });
}

/** The arguments that differ between the calls. If all of them do, the calls have nothing in common. */
function varyingArguments(calls: readonly EventOf<"tool_call">[]): string[] {
  const all = calls.map(argumentsOf).flatMap((args) => (isObject(args) ? [args] : []));
  const names = Object.keys(all[0] ?? {});
  const varying = names.filter((name) => new Set(all.map((args) => JSON.stringify(args[name]))).size > 1);
  return varying.length < names.length ? varying : [];
}

export function replyCandidates(
  alarms: readonly Finding[],
  events: readonly AnyEvent[],
  { health }: Settings,
): Candidate[] {
  const runs = new Set(alarms.flatMap(({ type, run }) => (ABOUT_REPLIES.includes(type) ? [run] : [])));
  const given = events.flatMap(({ type, run, reply }) =>
    (type === "run_end" || type === LONE_REPLY) && runs.has(run) && typeof reply === "string" ? [reply.trim()] : [],
  );
  const replies = [...new Set(given)].filter((reply) => [...reply].length <= health.emptyMaxChars && reply !== MASK);
  if (replies.length === 0 || replies.length > MAX_REPLIES) return [];
  const change = { health: { silentReplies: [...new Set([...health.silentReplies, ...replies])] } };
  const quoted = replies.map((reply) => JSON.stringify(reply)).join(", ");
  return [{ change, effect: `Take the reply ${quoted} to mean "nothing to report".` }];
}

/** The least loosening of the alarms' thresholds, and of those of any detector that flags what they let go. */
export async function thresholdCandidate(settings: Settings, judge: Judge): Promise<Candidate | undefined> {
  // A replay must let other requests in, but `loosen` cannot wait. So it starts again after each trial that it lacked.
  const trials = new Map<string, Finding[]>();
  while (trials.size < MAX_THRESHOLD_TRIALS) {
    let lacking: JsonObject | undefined;
    const trial = (changes: readonly Change[]): Map<string, Finding[]> => {
      const change = asConfigChange(settings, changes);
      const left = trials.get(JSON.stringify(change));
      if (left === undefined) lacking ??= change;
      return new Map(left?.length ? [["the incident", left]] : []);
    };
    const loosened = loosen(settings, 0, trial, settings);
    if (lacking === undefined) {
      const steps = loosened.map(({ key, was, value }) => `${key} from ${was} to ${value}`);
      return { change: asConfigChange(settings, loosened), effect: `Loosen ${steps.join(", and ")}.` };
    }
    trials.set(JSON.stringify(lacking), await judge(lacking));
  }
  return undefined;
}

/** The last resort: the detectors still record findings, but raise no alarm. */
export function lowSeverity(types: readonly string[]): Candidate {
  const change = { detectors: Object.fromEntries(types.map((type) => [type, { severity: "low" }])) };
  return {
    change,
    effect: `Lower ${new Intl.ListFormat("en").format(types)} to severity low, so that this agent gets no such alarm at all.`,
  };
}

/** Also lowers any detector that flags what the first ones let go. */
export async function severityCandidate(alarms: readonly Finding[], judge: Judge): Promise<Candidate> {
  const types = new Set(alarms.map(({ type }) => type));
  for (let trials = 0; trials < MAX_SEVERITY_TRIALS; trials++) {
    for (const { type } of await judge(lowSeverity([...types]).change)) types.add(type);
  }
  return lowSeverity([...types]);
}
