import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Unavailable } from "./speed/measure.js";

/** The commit of the release that costs are compared with. */
export const RELEASE = "19aebda";
/** The highest ratio of a cost to that of the release. */
export const MAX_RATIO_TO_RELEASE = 1.1;

/** The folder of the release, built from git with the dependencies of its own lockfile. It is kept for later runs. */
export function builtRelease(root: string, needs?: "SQLite"): string {
  const folder = join(root, ".bench", RELEASE);
  if (!existsSync(folder)) checkOut(root, folder);
  const setUp = `
    const { installAndBuild, setUpSqlite } = await import("./scripts/set-up.mjs");
    installAndBuild();
    ${needs === "SQLite" ? "await setUpSqlite();" : ""}`;
  execFileSync(process.execPath, ["--input-type=module", "--eval", setUp], { cwd: folder, stdio: ["ignore", 2, 2] });
  return folder;
}

function checkOut(root: string, folder: string): void {
  const archive = spawnSync("git", ["archive", RELEASE], { cwd: root, maxBuffer: 2 ** 28 });
  if (archive.status !== 0) {
    throw new Unavailable(`It needs git, and a clone with the commit ${RELEASE}: try git fetch --unshallow.`);
  }
  // The files get their final name last, so that an interrupted checkout is not taken for a whole one.
  const partial = `${folder}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { recursive: true });
  execFileSync("tar", ["-xf", "-"], { cwd: partial, input: archive.stdout });
  renameSync(partial, folder);
}
