#!/usr/bin/env node
// Built as CommonJS, since starting the loader of ES modules would take a quarter of the hook's time.
import { join } from "node:path";
import { loadCached } from "./guard/code-cache.js";
import { telltaleHome } from "./home.js";

/** A hash of hook.cjs, which the build makes from hook.ts. */
declare const HOOK_BUILD: string;

async function main([command, ...args]: string[]): Promise<void> {
  // The hook skips the argument parser, which is slow to load and exits with 2 on an error. Clients take 2 for a denial.
  if (command !== "hook" || args.includes("--help") || args.includes("-h")) {
    return (await import("./run-program.js")).runProgram();
  }
  const cache = join(telltaleHome(), "hooks", `code-${HOOK_BUILD}-${process.version}-${process.arch}.cache`);
  const { exports, save } = loadCached<typeof import("./guard/hook.js")>(join(__dirname, "hook.cjs"), require, cache);
  const exitCode = await exports.hook(args);
  save();
  // The process exits at once, because a request that timed out may still hold a socket open.
  process.exit(exitCode);
}

void main(process.argv.slice(2));
