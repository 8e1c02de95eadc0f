// `npm start -- <arguments>`: the telltale command, installed and built first if need be.
import { join } from "node:path";
import { installAndBuild, root, run } from "./set-up.mjs";

installAndBuild();
const telltale = join(root, "dist", "telltale.js");
const args = process.argv.slice(2);
if (args.length === 0) {
  // The examples go wrong on purpose, so their findings are no failure of this command.
  run(process.execPath, [telltale, "scan", "examples/traces", "--fail-on", "never"]);
} else {
  // npm has moved to the project's root, but the user's paths start from where they were.
  run(process.execPath, [telltale, ...args], { cwd: process.env.INIT_CWD ?? process.cwd() });
}
