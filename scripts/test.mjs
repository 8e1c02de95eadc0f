// `npm test -- <arguments for Vitest>`: all tests, installed and built first if need be.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { installPrograms } from "./install-programs.mjs";
import { installAndBuild, installClients, root, runTool, setUpSqlite } from "./set-up.mjs";
import { setUpPython } from "./set-up-python.mjs";

installAndBuild();
// On a fresh machine these take a minute or more, and each keeps only one core busy.
const sqlite = setUpSqlite();
installPrograms();
installClients();
if (await selectsPythonTests()) setUpPython();
await sqlite;
runTool("vitest", "vitest", ["run", ...process.argv.slice(2)]);

async function selectsPythonTests() {
  const { parseCLI } = await import("vitest/node");
  const { filter } = parseCLI(["vitest", "run", ...process.argv.slice(2)]);
  const files = readdirSync(join(root, "test", "python")).map((name) => `./test/python/${name}`);
  return filter.length === 0 || filter.some((part) => part.includes("python") || files.join("\n").includes(part));
}
