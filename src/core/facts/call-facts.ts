import type { ToolSettings } from "../config/settings.js";
import type { EventOf, ToolKind } from "../events/event.js";
import { hashJson } from "../events/hash.js";
import { isObject, type Json, type JsonObject, parseEmbeddedJson } from "../events/json.js";
import { withoutWeakSecrets } from "../events/secrets/fingerprints.js";
import { type CheckPlan, PLANNED_CHECK_TYPES } from "./checks/checks.js";
import { editSum, type Revert, revertOfEdit } from "./checks/reverts.js";
import { changesOfEdits, mayHoldTests, TEST_CHANGE_TYPES, type TestChange } from "./checks/test-changes.js";
import { editsIn, patchedFiles, patchIn, pathIn } from "./file-edits.js";
import { fileKey, isLogFile, isProseOrData } from "./file-kinds.js";
import { handoffTarget } from "./handoff.js";
import { PLANNED_DEED_TYPES, type PlannedDeed } from "./ledger/deeds.js";
import { isRelativeMove } from "./relative-move.js";
import { PROBES, type Probe } from "./shell/probe.js";
import { type Reach, readShellCommand, type ShellFacts } from "./shell/shell-command.js";
import { scriptSleepSeconds, statedSeconds } from "./shell/sleep.js";
import { type FactTypes, storedFacts } from "./stored-facts.js";
import { TODO_CHANGE_TYPES, type TodoChange, todoChange } from "./todo-list.js";
import { type NameFacts, type OutwardAction, READ_VERBS, readToolName } from "./tool-name.js";
import { referencesIn } from "./values/references.js";

/** What is needed of a call to judge its output, also when that comes later. */
export interface CommandFacts extends CheckPlan {
  kind?: ToolKind;
  /** It runs programs or code, so its output may show that a check ran. */
  runsCode?: boolean;
  /** Exit code 1 means "no", as with grep. */
  answersByExit?: boolean;
  /** Set if it ends by putting code back as it was, or may. */
  reverts?: Revert;
  /** What it may do that a reply may claim, beside its checks and its `action`. */
  deeds?: PlannedDeed[];
}

/** What is known of a call before its result. */
export interface CallFacts extends CommandFacts {
  /** Equal for the same tool and arguments. Absent when the arguments were not recorded. */
  key?: string;
  /** Characters in the values of its arguments. Absent when the arguments were not recorded. */
  argsLength?: number;
  /** Set when `kind` is `send`. */
  action?: OutwardAction;
  isShell?: boolean;
  editsCode?: boolean;
  /** It runs a script or a snippet, and edits no code after that. */
  triesCode?: boolean;
  /** The sums of edits that undo each other add up to zero. */
  editSum?: number;
  /** How long the call says that it sleeps. */
  sleepSeconds?: number;
  /** It does nothing but sleep. */
  onlySleeps?: boolean;
  /** Its tool, operation or command is named for waiting. */
  waits?: boolean;
  /** It is a relative move, such as scrolling, so repeating it has a new effect. */
  isMove?: boolean;
  /** It hands work to a subagent, or waits for that work. */
  delegates?: boolean;
  /** It hands the conversation to another agent, and is equal for the same one. */
  handsTo?: string;
  /** Equal for the same log file: one that its checks may write, or one that it only reads. */
  log?: string;
  /** A program of its command that asks a service for an answer. */
  probe?: Probe;
  reach?: Reach;
  /** The `fileKey` of the file that a file tool writes. */
  file?: string;
  /** The fingerprints, joined, of the ids, addresses and links that a call which may write refers to. */
  references?: string;
  testChanges?: TestChange[];
  /** At most one. */
  todoChanges?: TodoChange[];
  /** Under `capture: none`, stands in for the command that a terminal may print before its output. */
  echo?: string;
  /** Under `capture: none`, stands in for the words that it may have looked up. */
  queries?: string;
}

const CALL_FACT_TYPES: FactTypes<CallFacts> = {
  key: "string",
  argsLength: "number",
  kind: ["read", "write", "send", "poll", "think"],
  action: ["send", "pay", "order", "transfer"],
  isShell: "boolean",
  editsCode: "boolean",
  triesCode: "boolean",
  editSum: "number",
  reverts: ["surely", "maybe"],
  sleepSeconds: "number",
  onlySleeps: "boolean",
  waits: "boolean",
  isMove: "boolean",
  delegates: "boolean",
  handsTo: "string",
  log: "string",
  probe: PROBES,
  deeds: { listOf: PLANNED_DEED_TYPES },
  reach: ["local", "remote", "task"],
  file: "string",
  references: "string",
  testChanges: { listOf: TEST_CHANGE_TYPES },
  todoChanges: { listOf: TODO_CHANGE_TYPES },
  echo: "string",
  queries: "string",
  answersByExit: "boolean",
  runsCode: "boolean",
  mayCheck: ["anything", "types"],
  checks: { listOf: PLANNED_CHECK_TYPES },
};

/** Free text beside a shell command, which a model rewords while the command stays the same. */
const NOTE_FIELDS = new Set([
  "description",
  "explanation",
  "justification",
  "reason",
  "reasoning",
  "rationale",
  "purpose",
  "intent",
  "thought",
  "note",
  "comment",
  "summary",
  "title",
]);
const SQL_READ = /^\s*(?:select|show|desc|describe|explain)\s/i;

/** Arguments as a value, whether they came as one or as its JSON text. */
export function argumentsOf(event: EventOf<"tool_call">): Json | undefined {
  const args = event.args as Json | undefined;
  if (typeof args !== "string") return args;
  return args.trim() === "" ? {} : (parseEmbeddedJson(args) ?? args);
}

/** `line` is the call's command line, from `shellLine`. */
export function callFacts(
  event: EventOf<"tool_call">,
  args: Json | undefined,
  line: string | undefined,
  tool: ToolSettings,
): CallFacts {
  const stored = storedFacts<CallFacts>(event.facts, CALL_FACT_TYPES);
  const facts = stored ?? deriveFacts(event, args, line, tool);
  if (stored && tool.ignoreArgs?.length && isObject(args)) {
    // The stored key may be from before `ignoreArgs` was set. Masked or cut arguments cannot give a better one.
    const compared = comparedArguments(args, line, tool);
    if (!/\[masked|characters cut\]/.test(JSON.stringify(compared))) facts.key = hashJson([event.tool, compared]);
  }
  if (!stored && args !== undefined) facts.argsLength = lengthOfValues(args);
  facts.kind = tool.kind ?? facts.kind;
  facts.action = facts.kind === "send" ? (facts.action ?? "send") : undefined;
  return facts;
}

function lengthOfValues(value: Json): number {
  if (typeof value !== "object" || value === null) return String(value).length;
  let length = 0;
  for (const field of Object.values(value)) length += lengthOfValues(field);
  return length;
}

/** The command line of a call to a shell tool. */
export function shellLine(tool: string, args: Json | undefined): string | undefined {
  const { isShell, isEditor, isRunner } = readToolName(tool);
  if (!isObject(args)) return isShell && typeof args === "string" ? args : undefined;
  const command = args.command ?? args.cmd ?? args.argv ?? (isShell ? (args.script ?? args.input) : undefined);
  if (Array.isArray(command) && command.every((word) => typeof word === "string")) {
    return command.map((word) => (/^[\w./=:-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
  }
  // An editor's `command` is one word, such as "view".
  return typeof command === "string" && (isShell || isRunner || (!isEditor && command.includes(" ")))
    ? command
    : undefined;
}

function deriveFacts(
  event: EventOf<"tool_call">,
  args: Json | undefined,
  line: string | undefined,
  settings: ToolSettings,
): CallFacts {
  const { tool } = event;
  const name = readToolName(tool);
  const shell = line === undefined || SQL_READ.test(line) ? undefined : readShellCommand(line);
  const safe = args && withoutWeakSecrets(args);
  const key = safe === undefined ? undefined : hashJson([tool, comparedArguments(safe, line, settings)]);
  const handsTo = handoffTarget(name, args);
  if (handsTo !== undefined) return { key, handsTo, kind: event.toolKind };
  const kind = event.toolKind ?? annotatedKind(event, shell ? shell.kind : namedKind(name, args));
  return shell ? shellFacts(key, kind, shell, line) : toolFacts(key, kind, name, safe, tool);
}

function shellFacts(key: string | undefined, kind: ToolKind | undefined, shell: ShellFacts, line?: string): CallFacts {
  return {
    key,
    kind,
    action: shell.action,
    isShell: true,
    editsCode: shell.editsCode,
    triesCode: shell.triesCode,
    editSum: 0,
    reverts: shell.reverts,
    sleepSeconds: shell.sleepSeconds,
    onlySleeps: shell.onlySleeps,
    waits: shell.waits,
    isMove: shell.kind === undefined && isRelativeMove(undefined, line, line),
    delegates: false,
    log: shell.checks || shell.mayCheck || kind === "read" ? logKey(shell.logFile) : undefined,
    probe: shell.probe,
    deeds: shell.deeds,
    reach: shell.reach,
    testChanges: shell.testChanges,
    answersByExit: shell.answersByExit,
    runsCode: shell.runsCode,
    mayCheck: shell.mayCheck,
    checks: shell.checks,
  };
}

function toolFacts(
  key: string | undefined,
  kind: ToolKind | undefined,
  name: NameFacts,
  args: Json | undefined,
  tool: string,
): CallFacts {
  const roles = name.roles();
  const editsCode = name.isEditor && kind !== "read" && isCode(args);
  const sum = name.isEditor ? editSum(args) : 0;
  const path = pathIn(args);
  const isEdit = name.isEditor && kind !== "read";
  const testChanges = isEdit ? changesOfEdits(editsIn(args, name.deletes, mayHoldTests)) : [];
  const todos = roles.todos && todoChange(roles.todos, args);
  const operation = operationIn(args);
  const script = name.runsCode ? firstValue(args) : undefined;
  const waits = name.isSleep || operation === "wait" || operation === "sleep";
  const sleepSeconds = waits ? statedSeconds(args) : scriptSleepSeconds(script);
  const otherFields = isObject(args) ? Object.keys(args).length - (operation === undefined ? 1 : 2) : 0;
  return {
    key,
    kind,
    action: name.action,
    isShell: false,
    editsCode,
    triesCode: (roles.isInterpreter && kind === undefined) || undefined,
    editSum: sum,
    reverts: roles.reverts ? "surely" : editsCode ? revertOfEdit(args, sum) : undefined,
    sleepSeconds,
    onlySleeps: sleepSeconds > 0 && otherFields === 0,
    waits,
    isMove:
      kind !== "send" &&
      isRelativeMove(roles.move, operation ?? script ?? (isObject(args) ? args.type : undefined), args),
    delegates: roles.delegates,
    log: kind === "read" ? logKey(path) : undefined,
    deeds: roles.deed && [{ kind: roles.deed, exit: "own" }],
    reach: kind === "read" && (path !== undefined || name.isLocal) && !name.readsDiagnostics ? "local" : undefined,
    // A write to a repository that is elsewhere makes a commit there, and no file here.
    file: kind === "write" && path !== undefined && !(isObject(args) && "repo" in args) ? fileKey(path) : undefined,
    references: mayWriteRecords(name, kind) ? referencesIn(args) : undefined,
    testChanges: testChanges.length > 0 ? testChanges : undefined,
    todoChanges: todos && [todos],
    answersByExit: name.isGrep,
    runsCode: (name.runsCode || name.isShell) && !roles.delegates && kind === undefined,
    checks: name.check && [{ kind: name.check, key: key ?? tool, exit: "own" }],
  };
}

/** What an agent writes into files, scripts and tasks is its own to make up. */
function mayWriteRecords(name: NameFacts, kind: ToolKind | undefined): boolean {
  if (name.isEditor || name.isShell || name.roles().delegates) return false;
  return kind === "write" || kind === "send" || (kind === undefined && !name.runsCode);
}

/** A tool with several operations takes the name of one as an argument. */
function operationIn(args: Json | undefined): Json | undefined {
  const operation = isObject(args) ? (args.command ?? args.action ?? args.operation ?? args.method) : undefined;
  return isObject(operation) ? operation.type : operation;
}

function firstValue(args: Json | undefined): Json | undefined {
  return isObject(args) ? Object.values(args)[0] : args;
}

function namedKind(name: NameFacts, args: Json | undefined): ToolKind | undefined {
  if (name.kind === "think") return name.kind;
  const fields = isObject(args) ? args : {};
  if (name.kind === undefined && fields.thought !== undefined && Object.keys(fields).length === 1) return "think";
  const operation = operationIn(args);
  if (typeof operation === "string" && operation.length < 20 && READ_VERBS.has(operation.toLowerCase())) return "read";
  const statement = fields.sql ?? fields.query ?? fields.command;
  if (name.kind === undefined && typeof statement === "string" && SQL_READ.test(statement)) return "read";
  return name.kind ?? (name.isSleep ? "read" : undefined);
}

function annotatedKind({ annotations }: EventOf<"tool_call">, guessed: ToolKind | undefined): ToolKind | undefined {
  if (annotations?.readOnlyHint === true) return guessed === "think" ? guessed : "read";
  if (annotations?.readOnlyHint !== false && annotations?.destructiveHint !== true) return guessed;
  // The hints cannot tell a send from a write, but doing an idempotent thing twice does no harm.
  return guessed === "send" && annotations.idempotentHint !== true ? "send" : "write";
}

/** A log file is identified by its base name, since the shell and a file tool seldom spell a path alike. */
function logKey(path: string | undefined): string | undefined {
  return path !== undefined && isLogFile(path) ? hashJson(path.slice(path.lastIndexOf("/") + 1)) : undefined;
}

function isCode(args: Json | undefined): boolean {
  const path = pathIn(args);
  if (path !== undefined) return !isProseOrData(path);
  const patched = patchedFiles(patchIn(args));
  if (patched.length > 0) return !patched.every(isProseOrData);
  return isObject(args) ? "patch" in args || "diff" in args || "input" in args : typeof args === "string";
}

function comparedArguments(args: Json, line: string | undefined, { ignoreArgs = [] }: ToolSettings): Json {
  return without(line === undefined ? args : withoutNotes(args), ignoreArgs);
}

function withoutNotes(args: Json): Json {
  if (!isObject(args)) return args;
  let kept: Json = args;
  for (const key in args) if (NOTE_FIELDS.has(key)) kept = without(kept, [key]);
  return kept;
}

function without(args: Json, paths: readonly string[]): Json {
  let kept = args;
  for (const path of paths) {
    if (!isObject(kept)) break;
    const dot = Object.hasOwn(kept, path) ? -1 : path.indexOf(".");
    const head = dot === -1 ? path : path.slice(0, dot);
    if (!Object.hasOwn(kept, head)) continue;
    const { [head]: inner = null, ...rest }: JsonObject = kept;
    kept = dot === -1 ? rest : { ...rest, [head]: without(inner, [path.slice(dot + 1)]) };
  }
  return kept;
}
