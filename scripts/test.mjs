// `npm test -- <arguments for Vitest>`: all tests, installed and built first if need be.
import { installPrograms } from "./install-programs.mjs";
import { installAndBuild, runTool, setUpSqlite } from "./set-up.mjs";

installAndBuild();
setUpSqlite();
installPrograms();
runTool("vitest", "vitest", ["run", ...process.argv.slice(2)]);
