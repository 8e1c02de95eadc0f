// `npm test -- <arguments for Vitest>`: all tests, installed and built first if need be.
import { installAndBuild, runTool } from "./set-up.mjs";

installAndBuild();
runTool("vitest", "vitest", ["run", ...process.argv.slice(2)]);
