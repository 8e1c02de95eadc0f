import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { hashJson } from "../../core/events/hash.js";
import { messageOf } from "../../core/events/printable.js";
import { type AgentNames, agentName, checkoutOf } from "../../traces/readers/coding-agents/names.js";
import { withLock } from "./lock.js";
import { readState, stateFolder, unlessCode, writeState } from "./state-files.js";

const SUFFIX_LENGTH = 6;

/** The names that the hooks have given so far. If the file is damaged, they are given afresh. */
export function readAgentNames(home: string, onFault?: (message: string) => void): AgentNames {
  try {
    return readState<AgentNames>(namesPath(home)) ?? {};
  } catch (error) {
    onFault?.(`the projects are named afresh: ${messageOf(error)}`);
    return {};
  }
}

/**
 * The agent's name for a project. Of several whose folders share a name, the first to be seen keeps it, and the others
 * get a hash of their path after it. A folder that is gone gives its name up, so a project that has moved keeps its own.
 */
export function nameProject(home: string, client: string, start: string, onFault: (message: string) => void): string {
  const folder = resolve(checkoutOf(start));
  const known = readAgentNames(home, onFault)[client]?.[folder];
  if (known !== undefined) return known;
  stateFolder(home);
  return withLock(namesPath(home), () => {
    const names = readAgentNames(home);
    const others = Object.entries(names[client] ?? {}).filter(([other]) => other === folder || existsSync(other));
    const plain = agentName(client, start);
    const repository = repositoryOf(folder);
    const namesakes = others.filter(([other]) => agentName(client, other) === plain);
    const own = namesakes.find(([other]) => repositoryOf(other) === repository)?.[1];
    const isTaken = namesakes.some(([, name]) => name === plain);
    const name =
      own ?? (isTaken ? agentName(client, `${folder}-${hashJson(repository).slice(-SUFFIX_LENGTH)}`) : plain);
    writeState(namesPath(home), { ...names, [client]: Object.fromEntries([...others, [folder, name]]) });
    return name;
  });
}

function namesPath(home: string): string {
  return join(home, "hooks", "names.state");
}

/** A link to a project and a Git worktree of it are the same project. */
function repositoryOf(folder: string): string {
  const git = join(folder, ".git");
  const pointer = statSync(git, { throwIfNoEntry: false })?.isFile() ? readFileSync(git, "utf8") : "";
  const main = resolve(folder, /^gitdir: (.+)[\\/]\.git[\\/]worktrees[\\/]/.exec(pointer)?.[1] ?? ".");
  return unlessCode("ENOENT", () => realpathSync(main)) ?? main;
}
