import { existsSync } from "node:fs";
import type { Environment } from "../../config/config-text.js";
import { BUILT_IN_DETECTORS } from "../../detectors/built-in.js";
import { compileRules } from "../../engine/rules.js";
import { excerpt } from "../../events/excerpt.js";
import { type JsonObject, parseEmbeddedJson } from "../../events/json.js";
import { messageOf, printable } from "../../events/printable.js";
import { agentName, boundedName } from "../../readers/coding-agents/names.js";
import { asId, asObject, asString } from "../../readers/fields.js";
import type { Dialect, Happening, Order } from "./dialect.js";
import { DIALECTS, dialectOf } from "./dialects.js";
import { type Firing, recordFiring } from "./firing.js";
import { logOnce, logPath } from "./hook-log.js";
import { Outbox } from "./outbox.js";
import { findProject, projectSettings } from "./project.js";
import type { Session } from "./session.js";
import { visitSession } from "./session-file.js";
import { stateFolder, statePath, sweep } from "./state-files.js";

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
}

/** Answers one call of a hook. It never throws: after a fault the agent goes on, and the person is told once. */
export async function answerHook(call: HookCall): Promise<HookAnswer> {
  const { home, now } = call;
  const faults = new Set<string>();
  const onFault = (message: string): void => void faults.add(printable(excerpt(message, 1000)));
  let output: JsonObject = {};
  try {
    output = await translate(call, onFault);
  } catch (error) {
    onFault(`this step was not watched: ${messageOf(error)}`);
  }
  const news = [...faults].filter((fault) => logOnce(home, `fault: ${fault}`, now));
  if (news.length > 0) {
    const more = existsSync(logPath(home))
      ? ` (see ${logPath(home)})`
      : " (set TELLTALE_HOME to a folder that you can write)";
    output.systemMessage ??= `Telltale: ${news.slice(0, 3).join("; ")}${more}`;
  }
  return { output, faults: [...faults] };
}

async function translate(call: HookCall, onFault: (message: string) => void): Promise<JsonObject> {
  // First, so that the client never writes into a closed pipe.
  const text = await call.input();
  const dialect = call.args.length === 1 ? dialectOf(call.args[0]) : undefined;
  if (dialect === undefined) {
    const clients = DIALECTS.map(({ client }) => client).join(", ");
    throw new TypeError(`"telltale hook" takes one of ${clients}, not "${call.args.join(" ")}"`);
  }
  const payload = asObject(parseEmbeddedJson(text.trim()));
  const event = asString(payload?.hook_event_name);
  const session = asId(payload?.session_id);
  if (!payload || event === undefined || session === undefined) {
    throw new TypeError('the input must be one JSON object with "hook_event_name" and "session_id"');
  }
  const happening = dialect.read(event, payload);
  if (happening === undefined) {
    const other = DIALECTS.find(({ settings }) => settings.events.includes(event));
    if (other) throw new TypeError(`${event} is an event of ${other.client}, not of ${dialect.client}`);
    return {};
  }
  const named = dialect.projectVariable && call.env[dialect.projectVariable];
  const project = findProject(named || (asString(payload.cwd) ?? "."));
  const agent = agentName(dialect.client, named || project.folder);
  const url = call.env.TELLTALE_URL?.trim();
  const server = url && { url, token: call.env.TELLTALE_TOKEN, timeoutMs: call.timeoutMs };
  const outbox = server ? new Outbox(stateFolder(call.home), agent, server, onFault) : undefined;
  const firing: Firing = { client: dialect.client, project: project.folder, at: call.now };
  try {
    const order = await judge(happening, { dialect, session, agent, config: project.config, outbox, onFault }, call);
    return order ? dialect.write(order, happening, event) : {};
  } catch (error) {
    firing.fault = excerpt(messageOf(error), 1000);
    throw error;
  } finally {
    recordFiring(call.home, { ...firing, server: outbox?.contact });
  }
}

interface Source {
  dialect: Dialect;
  session: string;
  agent: string;
  config: string | undefined;
  outbox: Outbox | undefined;
  onFault(message: string): void;
}

async function judge(happening: Happening, source: Source, call: HookCall): Promise<Order | undefined> {
  const { dialect, session, agent, config, outbox, onFault } = source;
  const { env, home, version, now } = call;
  const folder = stateFolder(home);
  const rules = compileRules(await projectSettings(config, { agent, env, folder, version }), BUILT_IN_DETECTORS);
  const isLast = happening.kind === "sessionEnd";

  const visit = (pause: string | undefined, act: (session: Session) => Order | undefined): Order | undefined =>
    visitSession(
      statePath(folder, "session", [dialect.client, session]),
      { agent, session: boundedName(session), rules, time: now, isForwarded: outbox !== undefined, pause },
      { act, forward: (events) => outbox?.add(events), onFault, isLast },
    );

  let pause = outbox?.pause;
  if (pause !== undefined) {
    // A stop is final, so a pause that may have been lifted is asked about first.
    await outbox?.exchange(now, false);
    pause = outbox?.pause;
  }
  let order = visit(pause, (each) => each.follow(happening));
  await outbox?.exchange(now, isLast);
  const mayBeWithdrawn = happening.kind === "call" && !order && rules.settings.guard.mode === "enforce";
  pause = mayBeWithdrawn && pause === undefined ? outbox?.pause : undefined;
  if (pause !== undefined && happening.kind === "call") {
    order = visit(pause, (each) => each.withdraw(happening));
    await outbox?.exchange(now, false);
  }
  if (order) logOnce(home, `${order.action}: ${agent} ${session}: ${order.message}`, now);
  if (happening.kind === "prompt") sweep(folder, now);
  return order;
}
