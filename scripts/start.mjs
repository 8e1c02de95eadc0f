// `npm start -- <arguments>`: the telltale command, installed and built first if need be. Without a command, `serve`.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installAndBuild, root, setUpSqlite } from "./set-up.mjs";

installAndBuild();
const [first] = process.argv.slice(2);
if (first === undefined || /^--(?!help$|version$)/.test(first)) process.argv.splice(2, 0, "serve");
if (["serve", "demo"].includes(process.argv[2]) && !process.argv.includes("--help")) await setUpSqlite();
// npm has moved to the project's root, but the user's paths start from where they were.
process.chdir(process.env.INIT_CWD ?? process.cwd());
// npm passes SIGTERM to its shell, and some shells, such as dash, die of it without passing it on.
if (process.env.npm_lifecycle_event === "start") {
  const shell = process.ppid;
  setInterval(() => process.ppid === shell || process.kill(process.pid, "SIGTERM"), 200).unref();
}
// `init` writes this path into a coding agent's settings.
process.argv[1] = join(root, "dist", "telltale.cjs");
// In this process, so that signals reach it.
await import(pathToFileURL(process.argv[1]).href);
