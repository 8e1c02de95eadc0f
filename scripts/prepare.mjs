// npm runs this after an install here, before `npm pack`, and in the clone that it makes of a git URL.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildIfStale, installAndBuild, root } from "./set-up.mjs";

// Installing on top of npm's own install would bring back what the user left out, or what could not be compiled.
const hasJustInstalled = /^(?:ci|install)$/.test(process.env.npm_command) && existsSync(join(root, "node_modules"));

if (!hasJustInstalled) installAndBuild();
else if (existsSync(join(root, "node_modules", "esbuild"))) buildIfStale();
else console.error('Telltale was not built, since that needs the dev dependencies: run "npm install --include=dev".');
