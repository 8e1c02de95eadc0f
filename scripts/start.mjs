// `npm start -- <arguments>`: the telltale command, installed and built first if need be. Without arguments, the server.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { installAndBuild, root } from "./set-up.mjs";

installAndBuild();
if (process.argv.length === 2) process.argv.push("serve");
// npm has moved to the project's root, but the user's paths start from where they were.
process.chdir(process.env.INIT_CWD ?? process.cwd());
// In this process, so that signals reach it.
await import(pathToFileURL(join(root, "dist", "telltale.js")).href);
