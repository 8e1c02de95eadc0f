import { readFileSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { safeHash } from "../../core/events/secrets/fingerprints.js";
import { unlessCode } from "./state-files.js";

/** A link to a project and a Git worktree of it are the same project. */
export function repositoryOf(folder: string): string {
  const git = join(folder, ".git");
  const pointer = statSync(git, { throwIfNoEntry: false })?.isFile() ? readFileSync(git, "utf8") : "";
  const main = resolve(folder, /^gitdir: (.+)[\\/]\.git[\\/]worktrees[\\/]/.exec(pointer)?.[1] ?? ".");
  return unlessCode("ENOENT", () => realpathSync(main)) ?? main;
}

/**
 * Hashes of what a project takes along when it moves, any one of which identifies it. On one disk, a folder keeps its
 * inode. Copied to another, a repository keeps the first entry of its log. Cloned anew, it keeps its origin.
 */
export function traitsOf(repository: string): string[] {
  const stats = statSync(repository, { bigint: true, throwIfNoEntry: false });
  // An inode is used again once its folder is removed, so it counts only with the time of its birth.
  const inode = stats?.birthtimeNs ? `${stats.ino} ${stats.birthtimeNs}` : undefined;
  const [firstEntry] = gitFile(repository, "logs/HEAD").split("\n", 1);
  const origin = /^\[remote "origin"\][^[]*?^\s*url ?= ?(.+)/m.exec(gitFile(repository, "config"))?.[1];
  return [inode, firstEntry, origin].flatMap((trait) => (trait ? safeHash(trait) : []));
}

function gitFile(repository: string, name: string): string {
  try {
    return readFileSync(join(repository, ".git", name), "utf8");
  } catch {
    // The project may be no repository, or have no commit yet.
    return "";
  }
}
