import { CHECK_KINDS, type CheckKind, type ToolKind } from "../events/event.js";
import { checkKindsOf, mayRunChecks } from "./check-command.js";
import type { PlannedCheck } from "./checks.js";
import { hashJson } from "./hash.js";
import { PROBES, type Probe } from "./probe.js";
import { isRevertCommand, substitutionSum } from "./reverts.js";
import { type SimpleCommand, splitCommands } from "./shell-syntax.js";
import { commandSleepSeconds } from "./sleep.js";
import type { OutwardAction } from "./tool-name.js";
import { wordSet } from "./words.js";

/** What a command line does, as far as its text tells. */
export interface ShellFacts {
  kind?: ToolKind;
  action?: OutwardAction;
  editsCode: boolean;
  sleepSeconds: number;
  onlySleeps: boolean;
  /** Its last program answers "no" by exit code 1, as grep does. */
  answersByExit: boolean;
  /** At most one of each kind: the last. */
  checks?: PlannedCheck[];
  /** Some part of it is neither a check nor a plain look, so its output may be that of any check. */
  runsCode: boolean;
  /** It ends by putting files back as they were. */
  reverts: boolean;
  editSum: number;
  probe?: Probe;
  /** The last log file that it names. */
  logFile?: string;
}

/** Their arguments make no difference. */
const PLAIN_READERS = wordSet(`
  cat head tail less more nl ls dir tree pwd cd pushd popd fd grep egrep fgrep zgrep findstr rg ag ack wc sort uniq cut tr
  diff cmp comm file stat du df which whereis type echo printf awk jq yq od xxd hexdump basename dirname realpath
  readlink printenv date whoami id uname hostname ps pgrep top lsof test [ [[ true false : wait export set
  source . md5sum sha1sum sha256sum column tac rev paste seq man for done fi`);
const READERS: ReadonlySet<string> = new Set([...PLAIN_READERS, "find", "sed", "env", "sleep"]);
const WRITERS = wordSet("rm mv cp mkdir rmdir touch ln chmod chown tee patch apply_patch truncate dd unzip rsync");
const EDITORS = wordSet("sed perl");
const MAILERS = wordSet("mail mailx sendmail mutt");
const GIT_READS = wordSet("status diff log show grep blame ls-files rev-parse describe shortlog");
const GIT_WRITES = wordSet("add commit checkout switch restore reset stash apply merge rebase revert pull rm mv clean");
const INSTALLERS = wordSet("npm pnpm yarn bun pip pip3 uv poetry conda apt apt-get brew gem cargo go");
const INSTALLS = wordSet("install i ci add remove uninstall update upgrade get sync");
const ANSWERS_BY_EXIT = wordSet("grep egrep fgrep zgrep findstr rg ag ack pgrep which test [ [[ diff cmp lsof");
/** Words that stand before the real program. */
const PREFIXES = wordSet(
  "sudo time env nice nohup exec command timeout xargs npx bunx do then else if while until ! {",
);
const LAUNCHERS = wordSet("uv poetry pipenv pdm hatch bundle pnpm conda coverage");
/** They set up an environment for the command after their `--`. */
const WRAPPERS = wordSet("mise asdf devbox doppler dotenvx op kubectl");
const GH_READS = wordSet("view list checks diff status watch");
const SHELLS = wordSet("sh bash zsh dash");
const PYTHON = /(?:^|\/)python[\d.]*$/;
const PROSE_OR_DATA = /\.(?:md|mdx|rst|txt|log|out|csv|tsv|patch|diff|bak|adoc)$|^\/(?:dev|tmp)\//i;
const LOG_HINT = /\.(?:log|out|txt)\b/;
const SOURCE_FILE =
  /\.(?:[cm]?[jt]sx?|py[ix]?|rb|go|rs|java|kts?|scala|[ch](?:c|pp|xx)?|cs|php|swift|exs?|lua|sh|sql|vue|svelte|dart|zig)$/i;

export function isProseOrData(path: string): boolean {
  return PROSE_OR_DATA.test(path);
}

export function isLogFile(path: string): boolean {
  return /\.(?:log|out|txt)$/.test(path);
}

export function readShellCommand(line: string): ShellFacts {
  const facts: ShellFacts = {
    kind: "read",
    action: undefined,
    editsCode: false,
    sleepSeconds: 0,
    onlySleeps: false,
    answersByExit: false,
    checks: undefined,
    runsCode: false,
    reverts: false,
    editSum: 0,
    probe: undefined,
    logFile: undefined,
  };
  const commands = commandsOf(line);
  const last = commands.at(-1);
  for (const command of commands) {
    const first = command.words[0] ?? "";
    // Most commands only look, and nothing else need be asked about them.
    if (command.targets.length > 0 || !PLAIN_READERS.has(first)) addCommand(facts, command, commands);
    else if (command === last) facts.answersByExit = ANSWERS_BY_EXIT.has(first);
  }
  if (LOG_HINT.test(line))
    facts.logFile = commands.flatMap(({ words, targets }) => [...words, ...targets]).findLast(isLogFile);
  facts.onlySleeps = facts.sleepSeconds > 0 && commands.filter(({ words }) => words[0] !== "echo").length === 1;
  return facts;
}

function addCommand(facts: ShellFacts, command: SimpleCommand, line: readonly SimpleCommand[]): void {
  const { words, targets } = command;
  const start = startOfProgram(words);
  const program = baseName(words[start] ?? "");
  const args = words.slice(start + 1);
  const kinds: readonly CheckKind[] = isTestScript(words) ? ["test"] : checkKindsOf(program, args);
  const isCheck = kinds.length > 0;
  if (isCheck) addChecks(facts, kinds, [program, ...args], exitOf(command, line));
  else if (mayRunChecks(program, args)) addChecks(facts, CHECK_KINDS, [program, ...args], "hidden");
  facts.sleepSeconds += commandSleepSeconds(program, args);
  if (command === line.at(-1) && !isCheck)
    facts.answersByExit = ANSWERS_BY_EXIT.has(program === "git" ? gitCommand(args) : program);
  const files = targets.length === 0 ? targets : targets.filter((target) => !target.startsWith("/dev/"));
  const kind = isCheck ? "read" : kindOf(program, args);
  // A check that saves its log has still changed nothing.
  facts.kind = stronger(facts.kind, files.length > 0 && !isCheck ? "write" : kind);
  facts.probe ??= PROBES.find((probe) => probe === program);
  facts.runsCode ||= kind !== "read";
  if (kind === "send") facts.action = "send";
  facts.editsCode ||= editsCode(program, kind === "write" ? files.concat(args) : files);
  if (kind === "write") noteRevert(facts, program, args);
}

function addChecks(facts: ShellFacts, kinds: readonly CheckKind[], words: string[], exit: PlannedCheck["exit"]): void {
  const key = hashJson(words.join(" "));
  // A revert between two checks leaves their outputs mixed, so that one still counts.
  facts.reverts &&= facts.checks !== undefined;
  const others = (facts.checks ?? []).filter(({ kind }) => !kinds.includes(kind));
  const own = new Set(kinds);
  const isAlone = own.size === 1 && others.every((other) => other.exit === "hidden");
  facts.checks = [
    ...others,
    ...[...own].map((kind) => ({ kind, key, exit: exit === "own" && !isAlone ? "shared" : exit })),
  ];
}

/** What the line's exit code says of this command. */
function exitOf(command: SimpleCommand, line: readonly SimpleCommand[]): PlannedCheck["exit"] {
  if (line.at(-1)?.operator === "&") return "hidden";
  const operators = line.slice(line.indexOf(command), -1).map(({ operator }) => operator);
  if (operators.length === 0) return "own";
  return operators[0] === "&&" && operators.every((each) => each === "&&" || each === "|") ? "shared" : "hidden";
}

function noteRevert(facts: ShellFacts, program: string, args: readonly string[]): void {
  const sum = EDITORS.has(program) ? substitutionSum(args) : 0;
  facts.editSum = (facts.editSum + sum) | 0;
  const fromCommand = program === "git" ? args.slice(args.indexOf(gitCommand(args))) : args;
  facts.reverts ||= (sum !== 0 && facts.editSum === 0) || isRevertCommand(program, fromCommand);
}

/** `bash -c "..."` does what its script does. */
function commandsOf(line: string): SimpleCommand[] {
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
  return flag.endsWith("c") && /^-\w*c$/.test(flag) && SHELLS.has(baseName(words[0] ?? "")) ? words[2] : undefined;
}

function startOfProgram(words: readonly string[]): number {
  let start = 0;
  while (start < words.length) {
    const word = words[start] ?? "";
    if (READERS.has(word) && !PREFIXES.has(word)) break;
    const next = words[start + 1] ?? "";
    if (PREFIXES.has(word) || /^(?:\w+=|-|\d+[smh]?$)/.test(word)) start += 1;
    else if (LAUNCHERS.has(word) && (next === "run" || next === "exec") && !isTask(words[start + 2])) start += 2;
    else if (
      WRAPPERS.has(word) &&
      words.includes("--", start) &&
      /^(?:exec|x|run|shell)$/.test(next) &&
      !isTask(words[start + 2])
    )
      start = words.indexOf("--", start) + 1;
    else if (PYTHON.test(word) && next !== "" && (next === "-m" || !next.startsWith("-"))) start += 1;
    else if (SHELLS.has(word) && next.endsWith(".sh")) start += 1;
    else break;
  }
  return start;
}

/** After `pnpm run`, "test" is the project's task and not the shell's command. */
function isTask(word = ""): boolean {
  return checkKindsOf("npm", [word]).length > 0 || mayRunChecks("npm", ["run", word]);
}

/** `bin/test` and `scripts/test.sh` run a project's tests, while the shell's own `test` does not. */
function isTestScript(words: readonly string[]): boolean {
  const first = words[0] ?? "";
  return isScriptPath(first) || (isScriptPath(words[1] ?? "") && /^(?:python[\d.]*|bash|sh)$/.test(first));
}

function isScriptPath(word: string): boolean {
  const endsSo = word.endsWith("/test") || word.endsWith("/test.sh");
  return endsSo && !word.startsWith("/") && /(?:^|\/)(?:bin|scripts?)\/test(?:\.sh)?$/.test(word);
}

function baseName(path: string): string {
  return path.includes("/") ? path.slice(path.lastIndexOf("/") + 1) : path;
}

function kindOf(program: string, args: readonly string[]): ToolKind | undefined {
  const first = args[0] ?? "";
  if (EDITORS.has(program) && args.some((arg) => /^(?:-[a-zA-Z]{0,3}i|--in-place)/.test(arg))) return "write";
  if (program === "find" && args.includes("-delete")) return "write";
  if (program === "find" && args.includes("-exec")) {
    const [executed = "", ...rest] = args.slice(args.indexOf("-exec") + 1);
    return executed === "find" ? undefined : kindOf(executed, rest);
  }
  if (program === "" || READERS.has(program)) return "read";
  if (WRITERS.has(program) || (INSTALLERS.has(program) && INSTALLS.has(first))) return "write";
  if (MAILERS.has(program) && args.length > 0) return "send";
  if (program === "gh" && /^(?:pr|issue) (?:create|comment)$/.test(`${first} ${args[1]}`)) return "send";
  if (program === "gh" && GH_READS.has(args[1] ?? "")) return "read";
  if (program !== "git") return undefined;
  if (GIT_READS.has(gitCommand(args))) return "read";
  return GIT_WRITES.has(gitCommand(args)) ? "write" : undefined;
}

/** Git's own options stand before its command: `git -C repo --no-pager grep`. */
function gitCommand(args: readonly string[]): string {
  return args.find((arg, index) => !arg.startsWith("-") && !/^-[cC]$/.test(args[index - 1] ?? "")) ?? "";
}

/** A line is a read only if all of it is, and a write if any of it is. */
function stronger(one: ToolKind | undefined, other: ToolKind | undefined): ToolKind | undefined {
  if (one === "send" || other === "send") return "send";
  if (one === "write" || other === "write") return "write";
  return one === "read" && other === "read" ? "read" : undefined;
}

function editsCode(program: string, written: readonly string[]): boolean {
  if (program === "patch" || program === "apply_patch") return true;
  if (program === "rm" || program === "git" || program === "chmod") return false;
  return written.some((path) => SOURCE_FILE.test(path) && !isProseOrData(path));
}
