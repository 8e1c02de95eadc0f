import { isSourceFile } from "../file-kinds.js";
import { wordSet } from "../text/words.js";
import { scriptWritesFiles } from "./reverts.js";

// To try code out is to run it by a script or a snippet. That has no verdict, as a test has, but the agent sees it work.

const INTERPRETER = /^(?:i?python[\d.]*|node|tsx|ts-node|ruby|php|lua|java|Rscript|julia|elixir)$/;
const TOOLCHAINS = wordSet("go cargo dotnet swift deno bun dart zig");
const EDIT_SCRIPT = /^(?:apply|fix|patch|edit|update|modify|replace|rewrite|insert)(?![a-z])/;
const QUOTED_SOURCE_FILE = /\w\.(?:py|[jt]sx?|go|rs|rb|java|c|cpp|h|php)["']/;

/** Whether a command of `line` tries code out. `program` and `args` are what `programOf` gives for its `words`. */
export function triesCode(words: readonly string[], program: string, args: readonly string[], line: string): boolean {
  if (TOOLCHAINS.has(program)) return args[0] === "run";
  if (isSourceFile(program)) return !EDIT_SCRIPT.test(program);
  // `python -m shop.cli` runs a module of a package, while tools such as pip and black go by one word.
  const isModule = words[1] === "-m" && program.includes(".");
  if (!INTERPRETER.test(program)) return isModule || words[0]?.startsWith("./") === true;
  return !args.includes("--version") && !(scriptWritesFiles(line) && QUOTED_SOURCE_FILE.test(line));
}
