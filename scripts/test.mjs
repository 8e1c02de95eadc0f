// `npm test -- <arguments for Vitest>`: all tests, installed and built first if need be.
import { installPrograms } from "./install-programs.mjs";
import { installAndBuild, installClients, runTool, setUpSqlite } from "./set-up.mjs";

installAndBuild();
// On a fresh machine these take a minute or more, and each keeps only one core busy.
const sqlite = setUpSqlite();
installPrograms();
installClients();
await sqlite;
runTool("vitest", "vitest", ["run", ...process.argv.slice(2)]);
