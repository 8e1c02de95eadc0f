import { createHash } from "node:crypto";
import { cut } from "../../../core/events/excerpt.js";
import { DEFAULT_LIMITS } from "../../../core/events/limits.js";

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const RUN_ID_LENGTH = 12;

/** The agents' names that the hooks have given, by client and then by the project's folder. */
export type AgentNames = Record<string, Record<string, string>>;

/** The client and its project, such as `claude-code/shop`, unless the hooks have given the project another name. */
export function agentName(client: string, folder: string | undefined, given: AgentNames = {}): string {
  const checkout = folder && checkoutOf(folder);
  const known = checkout && given[client]?.[checkout];
  if (typeof known === "string" && known !== "") return known;
  const project = checkout?.split(/[\\/]/).findLast((name) => name !== "");
  return boundedName(project === undefined ? client : `${client}/${project}`);
}

/** A worktree that Claude Code made belongs to its project. */
export function checkoutOf(folder: string): string {
  return folder.split(/[\\/]\.claude[\\/]worktrees[\\/]/, 1)[0] ?? folder;
}

export function boundedName(name: string): string {
  return cut(name, DEFAULT_LIMITS.maxNameLength);
}

/**
 * A run's id, from the id of the record that opened it. A UUID gives its last characters, which are random in every
 * version and can be searched for in the transcript. Any other id is hashed with the session, to be unique.
 */
export function shortRunId(recordId: string, session: string): string {
  if (UUID.test(recordId)) return recordId.slice(-RUN_ID_LENGTH);
  return createHash("sha256").update(`${session}\n${recordId}`).digest("hex").slice(0, RUN_ID_LENGTH);
}
