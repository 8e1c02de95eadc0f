#!/usr/bin/env node
// Built as CommonJS, since starting the loader of ES modules would take a quarter of the hook's time.
import { join } from "node:path";
import { loadCached } from "./guard/code-cache.js";
import { telltaleHome } from "./home.js";

/** A hash of hook.cjs, which the build makes from hook.ts. */
declare const HOOK_BUILD: string;

async function main([command, ...args]: string[]): Promise<void> {
  // The hook starts twice for each tool call, so it loads no argument parser. That one would also exit with 2, which denies.
  if (command !== "hook" || args.includes("--help") || args.includes("-h")) {
    return (await import("./run-program.js")).runProgram();
  }
  const cache = join(telltaleHome(), "hooks", `code-${HOOK_BUILD}-${process.version}-${process.arch}.cache`);
  const { exports, save } = loadCached<typeof import("./guard/hook.js")>(join(__dirname, "hook.cjs"), require, cache);
  const exitCode = await exports.hook(args);
  save();
  // At once, since a request that timed out may still hold a socket.
  process.exit(exitCode);
}

void main(process.argv.slice(2));
