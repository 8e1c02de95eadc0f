#!/usr/bin/env node
import { createRequire } from "node:module";

const [command, ...args] = process.argv.slice(2);

// The hook starts twice for each tool call, so it loads no argument parser. That one would also exit with 2, which denies.
if (command === "hook" && !args.includes("--help") && !args.includes("-h")) {
  // The build makes this file from hook.ts.
  const { hook }: typeof import("./hook.js") = createRequire(import.meta.url)("./hook.cjs");
  // At once, since a request that timed out may still hold a socket.
  process.exit(await hook(args));
} else {
  const { runProgram } = await import("./run-program.js");
  await runProgram();
}
