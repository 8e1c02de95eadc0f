import type { CheckKind, ToolKind } from "../../events/event.js";
import { safeHash } from "../../events/secrets/fingerprints.js";
import { checkKindsOf, type PossibleChecks, possibleChecks } from "../checks/check-command.js";
import type { PlannedCheck } from "../checks/checks.js";
import { isRevertCommand, type Revert, scriptWritesFiles } from "../checks/reverts.js";
import { changesOfEdits, deselectionIn, MAX_TEST_CHANGES, type TestChange } from "../checks/test-changes.js";
import { triesCode } from "../checks/trial-runs.js";
import { isLogFile, isSourceFile } from "../file-kinds.js";
import { deedOfCommand, type PlannedDeed } from "../ledger/deeds.js";
import { wordSet } from "../text/words.js";
import type { OutwardAction } from "../tool-name.js";
import { PROBES, type Probe } from "./probe.js";
import { shellEdits } from "./shell-edits.js";
import { commandsOf, isTestScript, programOf } from "./shell-program.js";
import type { SimpleCommand } from "./shell-syntax.js";
import { commandSleepSeconds } from "./sleep.js";

/**
 * How far a call reaches, if its whole effect is known: it keeps to the workspace, it also reads from elsewhere, or it
 * runs a check or a build as one of the project's tasks.
 */
export type Reach = "local" | "remote" | "task";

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
  mayCheck?: PossibleChecks;
  /** Some part of it runs a program, whose output may be that of any check. */
  runsCode: boolean;
  /** It runs a script or a snippet, and edits no code after that. */
  triesCode?: boolean;
  /** It has a command such as `kubectl wait`, which answers only once something has happened. */
  waits: boolean;
  /** Set if it ends by putting code back as it was, or may. */
  reverts?: Revert;
  probe?: Probe;
  deeds?: PlannedDeed[];
  /** Absent if some part of it may do anything. */
  reach?: Reach;
  testChanges?: TestChange[];
  /** The last log file that it names. */
  logFile?: string;
}

/** These programs only read, whatever their arguments. */
const PLAIN_READERS = wordSet(`
  cat zcat head tail less more nl ls dir tree pwd cd pushd popd fd grep egrep fgrep zgrep findstr rg ag ack wc sort uniq cut tr
  diff cmp comm file stat du df which whereis type echo printf awk jq yq od xxd hexdump basename dirname realpath
  readlink printenv date whoami id uname hostname ps pgrep top lsof test [ [[ true false : wait export set
  source . md5sum sha1sum sha256sum column tac rev paste seq man for done fi`);
const READERS: ReadonlySet<string> = new Set([...PLAIN_READERS, "find", "sed", "env", "sleep"]);
const WRITERS = wordSet("rm mv cp mkdir rmdir touch ln chmod chown tee patch apply_patch truncate dd unzip rsync");
const EDITORS = wordSet("sed perl");
const MAILERS = wordSet("mail mailx sendmail mutt");
const GIT_READS = wordSet("status diff log show grep blame ls-files rev-parse describe shortlog");
const GIT_WRITES = wordSet("add commit checkout switch restore reset stash apply merge rebase revert pull rm mv clean");
const GIT_OTHERS = wordSet(
  "push fetch branch remote tag config worktree rev-list ls-remote reflog merge-base cherry-pick",
);
/** What these run is up to the project. */
const PROJECT_TASKS = wordSet("npm pnpm yarn make just task rake mise tox nox nx turbo gradle gradlew mvn mvnw");
const INSTALLERS = wordSet("npm pnpm yarn bun pip pip3 uv poetry conda apt apt-get brew gem cargo go");
const INSTALLS = wordSet("install i ci add remove uninstall update upgrade get sync");
const ANSWERS_BY_EXIT = wordSet("grep egrep fgrep zgrep findstr rg ag ack pgrep which test [ [[ diff cmp lsof");
const GH_READS = wordSet("view list checks diff status watch");
/** These programs print output that was made elsewhere or earlier, so it shows no check of the present code. */
const FETCHERS = wordSet("curl wget gh glab journalctl");
/** How much of a line is read for the scripts and patches in it. */
const MAX_SCRIPT_CHARS = 50_000;
const TEST_HINT = /test|spec|\.rs\b/i;
const LOG_HINT = /\.(?:log|out|txt)\b/;

export function readShellCommand(line: string): ShellFacts {
  const facts: ShellFacts = {
    kind: "read",
    reach: "local",
    editsCode: false,
    sleepSeconds: 0,
    onlySleeps: false,
    answersByExit: false,
    runsCode: false,
    waits: false,
  };
  const commands = commandsOf(line);
  const opening = line.slice(0, MAX_SCRIPT_CHARS);
  const last = commands.at(-1);
  for (const command of commands) {
    const first = command.words[0] ?? "";
    // Most commands only read, and need no further analysis.
    if (command.targets.length > 0 || !PLAIN_READERS.has(first)) addCommand(facts, command, commands, opening);
    else if (command === last) facts.answersByExit = ANSWERS_BY_EXIT.has(first);
  }
  if (LOG_HINT.test(line))
    facts.logFile = commands.flatMap(({ words, targets }) => [...words, ...targets]).findLast(isLogFile);
  if (facts.runsCode && facts.checks === undefined && scriptWritesFiles(line)) facts.reverts ??= "maybe";
  // A check in a temporary folder is often of a copy: a baseline, or code that was broken on purpose.
  if (facts.checks && commands.some(({ words }) => words[0] === "cd" && words[1]?.startsWith("/tmp/")))
    facts.reverts ??= "maybe";
  facts.onlySleeps = facts.sleepSeconds > 0 && commands.filter(({ words }) => words[0] !== "echo").length === 1;
  return facts;
}

function addCommand(facts: ShellFacts, command: SimpleCommand, line: readonly SimpleCommand[], text: string): void {
  const { words, targets } = command;
  const { program, args } = programOf(words);
  const kinds: readonly CheckKind[] = isTestScript(words) ? ["test"] : checkKindsOf(program, args);
  const isCheck = kinds.length > 0;
  if (isCheck) addChecks(facts, kinds, [program, ...args], exitOf(command, line));
  facts.sleepSeconds += commandSleepSeconds(program, args);
  if (command === line.at(-1) && !isCheck)
    facts.answersByExit = ANSWERS_BY_EXIT.has(program === "git" ? gitCommand(args) : program);
  const files = targets.filter((target) => !target.startsWith("/dev/"));
  const kind = isCheck ? "read" : kindOf(program, args);
  const isOpaque = kind === undefined || program === "gh";
  if (isOpaque && facts.mayCheck !== "anything") facts.mayCheck = possibleChecks(program, args) ?? facts.mayCheck;
  // A check that saves its log has still changed nothing.
  facts.kind = stronger(facts.kind, files.length > 0 && !isCheck ? "write" : kind);
  facts.probe ??= PROBES.find((probe) => probe === program);
  const subcommands = args.slice(0, 2);
  facts.runsCode ||= kind === undefined && !FETCHERS.has(program) && !subcommands.includes("logs");
  facts.waits ||= subcommands.includes("wait") || subcommands.includes("watch");
  if (kind === "send") facts.action = "send";
  addDeed(facts, program, args, kind !== undefined, () => exitOf(command, line));
  const isEdit = files.some(isSourceFile) || editsCode(program, kind === "write" ? args : []);
  facts.editsCode ||= isEdit;
  if (isEdit) facts.triesCode = undefined;
  else if (kind === undefined && triesCode(words, program, args, text)) facts.triesCode = true;
  const ownArgs = program === "git" ? withoutGitOptions(args) : args;
  if (kinds.includes("test")) addTestChanges(facts, deselectionIn(args));
  else if ((kind === "write" || isEdit) && TEST_HINT.test(text))
    addTestChanges(facts, changesOfEdits(shellEdits(program, ownArgs, files, text)));
  if (kind === "write" && isRevertCommand(program, ownArgs)) facts.reverts = "surely";
  else if (isEdit) facts.reverts ??= "maybe";
}

function addDeed(
  facts: ShellFacts,
  program: string,
  args: readonly string[],
  isKnown: boolean,
  exitOfLine: () => PlannedDeed["exit"],
): void {
  const command = program === "git" ? gitCommand(args) : (args[0] ?? "");
  const { kind, exit = exitOfLine() } = deedOfCommand(program, command, args);
  if (kind) facts.deeds = [...(facts.deeds ?? []).filter((each) => each.kind !== kind), { kind, exit }];
  // curl fetches, but may also post.
  const isPlain =
    program === "git" ? isKnown || GIT_OTHERS.has(command) : isKnown || (kind !== undefined && kind !== "fetch");
  if (!isPlain || facts.reach === undefined) facts.reach = undefined;
  else if (program === "gh" || facts.reach === "remote") facts.reach = "remote";
  else if (PROJECT_TASKS.has(program) && !INSTALLS.has(command)) facts.reach = "task";
}

function addTestChanges(facts: ShellFacts, changes: readonly TestChange[]): void {
  if (changes.length > 0) facts.testChanges = [...(facts.testChanges ?? []), ...changes].slice(0, MAX_TEST_CHANGES);
}

function addChecks(facts: ShellFacts, kinds: readonly CheckKind[], words: string[], exit: PlannedCheck["exit"]): void {
  const key = safeHash(words.join(" "));
  // A revert between two runs of one kind leaves their outputs mixed, so that one still counts.
  if (!facts.checks?.some(({ kind }) => kinds.includes(kind))) facts.reverts = undefined;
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
  const command = gitCommand(args);
  if (GIT_READS.has(command)) return "read";
  return GIT_WRITES.has(command) ? "write" : undefined;
}

/** Git's own options stand before its command: `git -C repo --no-pager grep`. */
function gitCommand(args: readonly string[]): string {
  return args.find((arg, index) => !arg.startsWith("-") && !/^-[cC]$/.test(args[index - 1] ?? "")) ?? "";
}

function withoutGitOptions(args: readonly string[]): readonly string[] {
  return args.slice(args.indexOf(gitCommand(args)));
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
  return (program === "cp" ? written.slice(-1) : written).some(isSourceFile);
}
