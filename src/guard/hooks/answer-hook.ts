import { existsSync } from "node:fs";
import type { Environment } from "../../core/config/config-text.js";
import type { Settings } from "../../core/config/settings.js";
import { hasDayBudget } from "../../core/detectors/budget-exceeded.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { compileRules } from "../../core/engine/rules.js";
import { excerpt } from "../../core/events/excerpt.js";
import { type JsonObject, parseEmbeddedJson } from "../../core/events/json.js";
import { messageOf, printable } from "../../core/events/printable.js";
import { boundedName } from "../../traces/readers/coding-agents/names.js";
import { asId, asObject, asString } from "../../traces/readers/fields.js";
import type { Dialect, HookEvent, Instruction } from "./dialect.js";
import { allDialects, dialectOf } from "./dialects.js";
import { type Firing, recordFiring } from "./firing.js";
import { logOnce, logPath } from "./hook-log.js";
import { Outbox } from "./outbox.js";
import { findProject, projectSettings } from "./project.js";
import { nameProject } from "./project-names.js";
import type { Session } from "./session.js";
import { noteUnwatched, sessionPath, visitSession } from "./session-file.js";
import { stateFolder, statePath, sweep } from "./state-files.js";
import { beganUnseen } from "./unseen-start.js";

interface HookCall {
  /** What follows `telltale hook`. */
  args: string[];
  /** Gives the payload's text. */
  input(): Promise<string>;
  env: Environment;
  home: string;
  version: string;
  now: number;
  /** How long the agent may be kept waiting for a server. */
  timeoutMs: number;
}

interface HookAnswer {
  /** For the client. Empty if the agent is simply to go on. */
  output: JsonObject;
  /** What went wrong, for a person. */
  faults: string[];
  /** What the person must be told as the session ends, when the client no longer shows a hook's output. */
  exitMessage?: string;
}

type Translated = Omit<HookAnswer, "faults">;

export const MAX_PAYLOAD_BYTES = 2 ** 26;

/** Answers one call of a hook. It never throws: after a fault the agent goes on, and the person is told once. */
export async function answerHook(call: HookCall): Promise<HookAnswer> {
  const { home, now } = call;
  const faults = new Set<string>();
  const onFault = (message: string): void => void faults.add(printable(excerpt(message, 1000)));
  let answer: Translated = { output: {} };
  try {
    answer = await translate(call, onFault);
  } catch (error) {
    onFault(`this step was not watched: ${messageOf(error)}`);
  }
  const newFaults = [...faults].filter((fault) => logOnce(home, `fault: ${fault}`, now));
  if (newFaults.length > 0) {
    const more = existsSync(logPath(home))
      ? ` (see ${logPath(home)})`
      : " (set TELLTALE_HOME to a folder that you can write)";
    answer.output.systemMessage ??= `Telltale: ${newFaults.slice(0, 3).join("; ")}${more}`;
  }
  return { ...answer, faults: [...faults] };
}

async function translate(call: HookCall, onFault: (message: string) => void): Promise<Translated> {
  // The payload is read before anything can fail, so that the client never writes into a closed pipe.
  const text = await call.input();
  const dialect = call.args.length === 1 ? await dialectOf(call.args[0]) : undefined;
  if (dialect === undefined) {
    const clients = (await allDialects()).map(({ client }) => client).join(", ");
    throw new TypeError(`"telltale hook" takes one of ${clients}, not "${call.args.join(" ")}"`);
  }
  let session: string | undefined;
  try {
    if (Buffer.byteLength(text) > MAX_PAYLOAD_BYTES) throw new RangeError("the payload is larger than 64 MiB");
    const sent = asObject(parseEmbeddedJson(text.trim()));
    const payload = sent && dialect.accept ? dialect.accept(sent, call.env) : sent;
    if (sent && !payload) return { output: {} };
    const event = asString(payload?.hook_event_name);
    session = asId(payload?.session_id);
    if (!payload || event === undefined || session === undefined) {
      throw new TypeError('the input must be one JSON object with "hook_event_name" and "session_id"');
    }
    return await watch({ dialect, event, payload, session, onFault }, call);
  } catch (error) {
    // A payload that cannot be parsed may still name its session.
    session ??= /"session(?:_id|Id)":\s*"([^"\\]{1,256})"/.exec(text)?.[1];
    if (session !== undefined) noteUnwatched(call.home, dialect.client, session);
    throw error;
  }
}

interface Step {
  dialect: Dialect;
  event: string;
  payload: JsonObject;
  session: string;
  onFault(message: string): void;
}

async function watch(step: Step, call: HookCall): Promise<Translated> {
  const { dialect, event, payload, session, onFault } = step;
  const hookEvent = dialect.read(event, payload);
  if (hookEvent === undefined) {
    const hasEvent = ({ settings }: Dialect): boolean => settings.events.includes(event);
    const owner = hasEvent(dialect) ? undefined : (await allDialects()).find(hasEvent);
    if (owner) throw new TypeError(`${event} is an event of ${owner.client}, not of ${dialect.client}`);
    return { output: {} };
  }
  const named = dialect.projectVariable && call.env[dialect.projectVariable];
  const project = findProject(named || (asString(payload.cwd) ?? "."));
  const folder = stateFolder(call.home);
  const agent = nameProject(call.home, dialect.agentPrefix ?? dialect.client, named || project.folder, onFault);
  const url = call.env.TELLTALE_URL?.trim();
  const server = url && { url, token: call.env.TELLTALE_TOKEN, timeoutMs: call.timeoutMs };
  const outbox = server ? new Outbox(folder, agent, server, onFault) : undefined;
  const firing: Firing = { client: dialect.client, project: project.folder, at: call.now };
  try {
    const { env, version } = call;
    const { settings, fault } = await projectSettings(project.config, { agent, env, folder, version });
    if (fault !== undefined) onFault(fault);
    firing.configFault = fault && excerpt(fault, 1000);
    return await judge(hookEvent, { ...step, agent, settings, folder, outbox }, call);
  } catch (error) {
    firing.fault = excerpt(messageOf(error), 1000);
    // This may have been the run's last step, after which no hook comes to tell the server.
    const isLast = hookEvent.kind === "sessionEnd";
    if (outbox?.addGaps(boundedName(session), call.now, isLast)) await outbox.exchange(call.now, isLast);
    throw error;
  } finally {
    recordFiring(call.home, { ...firing, server: outbox?.contact });
  }
}

interface Source extends Step {
  agent: string;
  settings: Settings;
  /** The hook's state folder. */
  folder: string;
  outbox: Outbox | undefined;
}

async function judge(hookEvent: HookEvent, source: Source, call: HookCall): Promise<Translated> {
  const { dialect, event, payload, session, agent, settings, folder, outbox, onFault } = source;
  const { home, now } = call;
  const rules = compileRules(settings, BUILT_IN_DETECTORS);
  const spendPath = hasDayBudget(settings.budget) ? statePath(folder, "spend", agent) : undefined;
  const isLast = hookEvent.kind === "sessionEnd";

  const visit = (
    pause: string | undefined,
    act: (session: Session, isFirst: boolean) => Instruction | undefined,
  ): Instruction | undefined =>
    visitSession(
      sessionPath(folder, dialect.client, session),
      { agent, session: boundedName(session), rules, time: now, isForwarded: outbox !== undefined, pause },
      { act, outbox, spendPath, onFault, isLast },
    );

  let pause = outbox?.pause;
  if (pause !== undefined) {
    // A pause stops the run for good, so the server is first asked whether the agent has been resumed.
    await outbox?.exchange(now, false);
    pause = outbox?.pause;
  }
  let latest = hookEvent;
  let instruction = visit(pause, (each, isFirst) => {
    if (isFirst && beganUnseen(hookEvent, payload, dialect)) each.noteGap();
    if (isFirst || hookEvent.kind === "prompt")
      each.state.version = dialect.versionIn?.(asString(payload.transcript_path)) ?? each.state.version;
    each.state.notes ??= {};
    const hookEvents = dialect.catchUp?.(hookEvent, payload, each.state.notes) ?? [hookEvent];
    latest = hookEvents.findLast(({ kind }) => kind === hookEvent.kind) ?? hookEvent;
    return each.follow(hookEvents, dialect.nudgeEvents.includes(event));
  });
  await outbox?.exchange(now, isLast);
  // The exchange may have brought news of a pause. A call that was just allowed is then denied after all.
  const allowed = latest.kind === "call" && (instruction?.action ?? "nudge") === "nudge" ? latest : undefined;
  pause = allowed && pause === undefined && rules.settings.guard.mode === "enforce" ? outbox?.pause : undefined;
  if (allowed && pause !== undefined) {
    instruction = visit(pause, (each) => each.withdraw(allowed));
    await outbox?.exchange(now, false);
  }
  if (hookEvent.kind === "prompt") sweep(folder, now);
  if (instruction === undefined) return { output: {} };
  if (isLast)
    return { output: {}, exitMessage: instruction.action === "warn" ? printable(instruction.message) : undefined };
  if (hookEvent.kind !== "draft")
    logOnce(home, `${instruction.action}: ${agent} ${session}: ${instruction.message}`, now);
  return { output: dialect.write(instruction, latest, event, payload) };
}
