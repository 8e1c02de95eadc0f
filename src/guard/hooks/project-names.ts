import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { hashJson } from "../../core/events/hash.js";
import { messageOf } from "../../core/events/printable.js";
import { type AgentNames, agentName, checkoutOf } from "../../traces/readers/coding-agents/names.js";
import { withLock } from "./lock.js";
import { repositoryOf, traitsOf } from "./project-identity.js";
import { readState, stateFolder, writeState } from "./state-files.js";

interface Project {
  client: string;
  folder: string;
  name: string;
  traits: string[];
}

const SUFFIX_LENGTH = 6;
/** Every hook reads the list, so temporary folders must not fill it. */
const MAX_ABSENT_PROJECTS = 200;

/** The names that the hooks have given so far. */
export function readAgentNames(home: string, onFault?: (message: string) => void): AgentNames {
  const names: AgentNames = {};
  for (const { client, folder, name } of readProjects(home, onFault)) {
    names[client] ??= {};
    names[client][folder] = name;
  }
  return names;
}

/** If the file is damaged, the names are given afresh. */
function readProjects(home: string, onFault?: (message: string) => void): Project[] {
  try {
    return readState<{ projects?: Project[] }>(namesPath(home))?.projects ?? [];
  } catch (error) {
    onFault?.(`the projects are named afresh: ${messageOf(error)}`);
    return [];
  }
}

/**
 * The agent's name for a project. Of several whose folders share a name, the first to be seen keeps it, and the others
 * get a hash after it. A project keeps its name while its folder is away, and takes it along when it moves.
 */
export function nameProject(home: string, client: string, start: string, onFault: (message: string) => void): string {
  const folder = resolve(checkoutOf(start));
  const known = readAgentNames(home, onFault)[client]?.[folder];
  if (known !== undefined) return known;
  stateFolder(home);
  return withLock(namesPath(home), () => {
    const projects = readProjects(home);
    const repository = repositoryOf(folder);
    const traits = traitsOf(repository);
    const plain = agentName(client, start);
    const namesakes = projects.filter((each) => each.client === client && agentName(client, each.folder) === plain);
    const absent = projects.filter((each) => each.folder !== folder && !existsSync(each.folder));
    const same = namesakes.find((each) => repositoryOf(each.folder) === repository);
    // Several clones may have one origin, so the project that shares the most traits is the one that has moved.
    const shared = (each: Project): number => each.traits.filter((trait) => traits.includes(trait)).length;
    const [moved] = namesakes
      .filter((each) => !same && absent.includes(each) && shared(each) > 0 && !isAlsoPresent(each, namesakes))
      .sort((one, other) => shared(other) - shared(one));
    const name = (same ?? moved)?.name ?? freeName(client, plain, folder, namesakes);
    const forgotten = [moved, ...absent.slice(0, -MAX_ABSENT_PROJECTS)];
    const kept = projects.filter((each) => !forgotten.includes(each) && !(each === same && each.folder === folder));
    writeState(namesPath(home), { projects: [...kept, { client, folder, name, traits }] });
    return name;
  });
}

/** A worktree or a link may be gone while its project is still there. */
function isAlsoPresent({ name }: Project, namesakes: readonly Project[]): boolean {
  const isThere = ({ folder }: Project): boolean => existsSync(folder) && existsSync(repositoryOf(folder));
  return namesakes.some((each) => each.name === name && isThere(each));
}

function freeName(client: string, plain: string, folder: string, namesakes: readonly Project[]): string {
  let name = plain;
  for (let tries = 0; namesakes.some((each) => each.name === name); tries++) {
    name = agentName(client, `${folder}-${hashJson([folder, tries]).slice(-SUFFIX_LENGTH)}`);
  }
  return name;
}

function namesPath(home: string): string {
  return join(home, "hooks", "names.state");
}
