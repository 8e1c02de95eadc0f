import { checkKindsOf, possibleChecks } from "../checks/check-command.js";
import { wordSet } from "../text/words.js";
import { type SimpleCommand, splitCommands } from "./shell-syntax.js";

/** Words that stand before the real program. */
const PREFIXES = wordSet(
  "sudo time env nice nohup exec command timeout xargs npx bunx do then else if while until ! {",
);
const LAUNCHERS = wordSet("uv poetry pipenv pdm hatch bundle pnpm conda coverage");
/** These programs set up an environment for the command after their `--`. */
const WRAPPERS = wordSet("mise asdf devbox doppler dotenvx op kubectl");
const SHELLS = wordSet("sh bash zsh dash");
const PYTHON = /(?:^|\/)python[\d.]*$/;

/** `bash -c "..."` does what its script does. */
export function commandsOf(line: string): SimpleCommand[] {
  const commands = splitCommands(line);
  if (!commands.some(scriptOf)) return commands;
  return commands.flatMap((command) => {
    const script = scriptOf(command);
    const inner = script ? splitCommands(script) : [command];
    const last = inner.at(-1);
    if (last && last.operator !== "&") last.operator = command.operator;
    return inner;
  });
}

function scriptOf({ words }: SimpleCommand): string | undefined {
  const flag = words.length > 2 ? (words[1] ?? "") : "";
  return /^-\w*c$/.test(flag) && SHELLS.has(baseName(words[0] ?? "")) ? words[2] : undefined;
}

/** The program that a command really runs, past whatever only launches it, and that program's arguments. */
export function programOf(words: readonly string[]): { program: string; args: string[] } {
  let start = 0;
  for (let skipped = launcherLength(words, 0); skipped > 0; skipped = launcherLength(words, start)) start += skipped;
  return { program: baseName(words[start] ?? ""), args: words.slice(start + 1) };
}

function launcherLength(words: readonly string[], start: number): number {
  const word = words[start] ?? "";
  const next = words[start + 1] ?? "";
  if (PREFIXES.has(word) || /^(?:\w+=|-|\d+[smh]?$)/.test(word)) return 1;
  if (PYTHON.test(word)) return Number(next !== "" && (next === "-m" || !next.startsWith("-")));
  if (SHELLS.has(word)) return Number(next.endsWith(".sh"));
  if (!/^(?:run|exec|x)$/.test(next) || isTask(words[start + 2] ?? "")) return 0;
  if (LAUNCHERS.has(word)) return 2;
  return WRAPPERS.has(word) ? Math.max(0, words.indexOf("--", start) + 1 - start) : 0;
}

/** After `pnpm run`, "test" is the project's task and not the shell's command. */
function isTask(word: string): boolean {
  return checkKindsOf("npm", [word]).length > 0 || possibleChecks("npm", ["run", word]) !== undefined;
}

/** `bin/test` and `scripts/test.sh` run a project's tests, while the shell's own `test` does not. */
export function isTestScript(words: readonly string[]): boolean {
  const first = words[0] ?? "";
  return isScriptPath(first) || (isScriptPath(words[1] ?? "") && /^(?:python[\d.]*|bash|sh)$/.test(first));
}

function isScriptPath(word: string): boolean {
  return !word.startsWith("/") && /(?:^|\/)(?:bin|scripts?)\/test(?:\.sh)?$/.test(word);
}

function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
