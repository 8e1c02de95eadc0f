import { createRequire } from "node:module";
import type BetterSqlite from "better-sqlite3";

export type SqliteModule = typeof BetterSqlite;

const TOOLS = "It may need Python, make and a C++ compiler.";
const WHERE = "in the project that holds Telltale (with --global, if Telltale was installed so)";
const REBUILD = `Run "npm rebuild better-sqlite3" ${WHERE}. ${TOOLS}`;

/** better-sqlite3 is optional and native, so it is loaded only here, and each way of lacking it has its advice. */
export function requireSqlite(
  /** What needs the package, such as "The store". */
  subject: string,
  load: (id: string) => unknown = createRequire(import.meta.url),
  nodeVersion: string = process.versions.node,
): SqliteModule {
  const needsNewerNode = Number.parseInt(nodeVersion, 10) < 22;
  const install = `Run "npm install better-sqlite3@${needsNewerNode ? 12 : 13}" ${WHERE}`;
  let version: string;
  try {
    ({ version } = load("better-sqlite3/package.json") as { version: string });
  } catch (cause) {
    // npm leaves out an optional package that fails to compile, and says nothing.
    const advice = `${install}.${needsNewerNode ? ` ${TOOLS}` : ""}`;
    throw new Error(`${subject} needs the package better-sqlite3, which is not installed. ${advice}`, { cause });
  }
  if (needsNewerNode && Number.parseInt(version, 10) >= 13) {
    throw new Error(
      `better-sqlite3 ${version} would crash Node.js ${nodeVersion}. ${install}, or use Node.js 22 or later.`,
    );
  }
  try {
    const Sqlite = load("better-sqlite3") as SqliteModule;
    // The binary is loaded with the first database.
    new Sqlite(":memory:").close();
    return Sqlite;
  } catch (cause) {
    const trouble = /NODE_MODULE_VERSION|did not self-register/.test(String(cause))
      ? `was built for another version of Node.js than ${nodeVersion}`
      : "has not been built for this machine";
    throw new Error(`${subject} needs better-sqlite3, which ${trouble}. ${REBUILD}`, { cause });
  }
}
