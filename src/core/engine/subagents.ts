import type { Settings } from "../config/settings.js";
import { type AnyEvent, SUBAGENT_COPY } from "../events/event.js";
import { isObject } from "../events/json.js";
import { parseEvent } from "../events/parse-event.js";
import type { OtherAgents, Outcome, Owner } from "./arrival.js";
import type { Ancestor } from "./runs/run-state.js";
import { sealEvent } from "./seal.js";

// A subagent may run under another agent's name. Its own agent judges it, and each agent above it gets a copy of its
// events without their text. There the copies count toward the parent's budget, checks and signs of life.

/** Agents can name each other as parents in a ring. */
const MAX_ANCESTORS = 8;

/**
 * The nearest run of each agent above a subagent whose parent is no run of its own agent. Run ids are unique only
 * within an agent, so a parent whose agent is not named must be the one open run of that id.
 */
export function findAncestors(
  { parent, parentAgent }: { parent: string; parentAgent?: string },
  owners: readonly Owner[],
): Ancestor[] | undefined {
  const fitting = owners.filter(({ agent, isOpen }) => (parentAgent === undefined ? isOpen : agent === parentAgent));
  const owner = fitting.length === 1 ? fitting[0] : undefined;
  const agent = parentAgent ?? owner?.agent;
  if (agent === undefined) return undefined;
  const further = owner?.ancestors?.filter((each) => each.agent !== agent) ?? [];
  return [{ agent, run: parent }, ...further].slice(0, MAX_ANCESTORS);
}

/** The agent of a run's parent, if that is another agent. */
export function parentAgentOf(run: { parent?: string; ancestors?: readonly Ancestor[] }): string | undefined {
  const [nearest] = run.ancestors ?? [];
  return nearest && nearest.run === run.parent ? nearest.agent : undefined;
}

/**
 * Sends each ancestor a copy of the event, unless the event says that it has one. Gives the agents that took a copy,
 * and the reason if one of them is stopped, since the subagent then is too.
 */
export function copyToAncestors(
  agent: string,
  outcome: Omit<Outcome, "verdict" | "given">,
  settings: Settings,
  others: OtherAgents,
): { copiedTo: string[]; stop?: string } {
  const { time, senderTime, timeIsStamped, copiedToAncestors: earlier } = outcome.event;
  const { id, ...event } = sealEvent({ ...outcome, given: "allow" }, { ...settings, capture: "none" });
  // The subagent's own agent judges its claims.
  if (isObject(event.facts)) delete event.facts.claims;
  const copiedTo = Array.isArray(earlier) ? earlier.map(String) : [];
  let stop: string | undefined;
  for (const ancestor of outcome.run?.ancestors?.filter((each) => !copiedTo.includes(each.agent)) ?? []) {
    const taken = others.record({
      type: SUBAGENT_COPY,
      ...ancestor,
      time,
      senderTime,
      timeIsStamped,
      from: agent,
      event,
    });
    if (taken) copiedTo.push(ancestor.agent);
    stop ??= taken?.effects.stop;
  }
  return { copiedTo, stop };
}

/** The subagent's event in a copy. Its run gets a name that no run of the ancestor's agent can have. */
export function openCopy({ event: content, from, time }: AnyEvent): (AnyEvent & { run: string }) | undefined {
  const { event } = isObject(content) ? parseEvent(content) : {};
  if (event === undefined || event.type === SUBAGENT_COPY) return undefined;
  return { ...event, run: `${from}\n${event.run}`, time, session: undefined, parent: undefined };
}
