// `npm test -- <arguments for Vitest>`: all tests, installed and built first if need be.
import { installPrograms } from "./install-programs.mjs";
import { installAndBuild, runTool, setUpSqlite } from "./set-up.mjs";

installAndBuild();
// On a fresh machine both take a minute or more, and each keeps only one core busy.
const sqlite = setUpSqlite();
installPrograms();
await sqlite;
runTool("vitest", "vitest", ["run", ...process.argv.slice(2)]);
