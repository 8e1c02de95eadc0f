import type { CheckKind, ToolKind } from "../events/event.js";
import { remember } from "./bounded.js";
import { lazy } from "./lazy.js";
import { type DeedKind, deedOfTool } from "./ledger/deeds.js";
import { type MoveName, readMoveName } from "./relative-move.js";
import { wordSet, wordsOf } from "./text/words.js";
import { readTodoName, type TodoChange } from "./todo-list.js";

/** An action that reaches the outside world and cannot be taken back. */
export type OutwardAction = "send" | "pay" | "order" | "transfer";

/** What a tool's name says about it. */
export interface NameFacts {
  kind?: ToolKind;
  action?: OutwardAction;
  check?: CheckKind;
  /** It looks through the files of the workspace. */
  isLocal: boolean;
  /** It reads what the checks of an editor have found. */
  readsDiagnostics: boolean;
  isShell: boolean;
  isEditor: boolean;
  /** Its name says only that it runs something, so even one word is a command line. */
  isRunner: boolean;
  isGrep: boolean;
  isSleep: boolean;
  /** It runs a script, a cell or a task, whose output may be that of a check. */
  runsCode: boolean;
  /** It sets work going, so an answer such as "queued" only confirms the request, and is no status. */
  startsWork: boolean;
  /** It may hand the conversation to this agent. Empty if its arguments name the agent. */
  handsTo?: string;
  deletes: boolean;
  /** A call to a shell needs none of these, and compiling their patterns would slow its hook. */
  roles(): Roles;
}

interface Roles {
  deed?: DeedKind;
  /** It runs the code that it is given. */
  isInterpreter: boolean;
  /** It hands work to a subagent, or waits for that work. */
  delegates: boolean;
  /** It puts files back as they were. */
  reverts: boolean;
  todos?: TodoChange["kind"];
  move: MoveName;
}

type Effect = Pick<NameFacts, "kind" | "action">;

export const READ_VERBS = wordSet(`
  get read list search find fetch lookup look query view show describe inspect check grep glob ls cat browse retrieve
  count calculate compute extract scan peek tail head validate verify preview estimate compare analyze analyse`);
/** A name that ends in one of these, and has no verb, is a look-up. */
const READ_NOUNS = wordSet("status history details detail info policy options summary log logs list");
/** Nouns that turn the word before them into a topic: `order_status` orders nothing. */
export const TOPIC_NOUNS: ReadonlySet<string> = new Set([
  ...READ_NOUNS,
  ...wordSet(`
    lookup search count total date price cost fee fees limit limits rate rates level method methods eligibility
    availability tracking tracker inbox queue template draft preview quote estimate report receipt records guide id`),
]);
const QUESTION_WORDS = wordSet("can is has should does");
const WRITE_VERBS = wordSet(`
  write edit create update delete remove add set insert append replace patch apply put save move rename copy modify
  cancel install commit make mkdir upsert drop enable disable reset restart toggle clear purge upload`);
const THINK_WORDS = wordSet("think thinking thought sequentialthinking reflect scratchpad");
const OUTWARD_VERBS = byAction({ send: "send resend deliver publish notify tweet", pay: "pay", order: "buy" });
/** These are verbs when they open a name, but any plain verb in the name outranks them. */
const OUTWARD_VERBS_OR_NOUNS = byAction({
  send: "email mail sms message reply comment share",
  pay: "charge refund payout",
  order: "order purchase book reserve",
  transfer: "transfer wire",
});
const OUTWARD_NOUNS = new Map([
  ...OUTWARD_VERBS_OR_NOUNS,
  ...byAction({ pay: "payment", order: "booking reservation", transfer: "money funds" }),
]);
/** Verbs that carry out the noun after them: `place_order`, `create_payment`. */
export const CARRIER_VERBS = wordSet("create make place submit post forward issue process execute initiate");
/** What is sent to a program and not to the world, and may rightly be sent many times. */
const PROGRAM_INPUT = wordSet("key keys keystroke keystrokes input stdin command signal http api query prompt");
/** `transfer_to_billing_agent` hands a conversation over. */
const HANDOFF = /^transfer (?:back )?to (?:\w+ ){0,4}(?:agents?|assistant|human|support|supervisor|operator)\b/;
const HANDS_TO = /^(?:(?:transfer|hand ?off|hand ?over)(?: back)? to (.+)|hand ?off|hand ?over)$/;
const SHELL_WORDS = wordSet("bash shell sh zsh terminal exec cmd powershell command");
const GREP_WORDS = wordSet("grep ripgrep rg");
const FILE_WORDS = wordSet("file files glob ls dir directory codebase");
const DIAGNOSTIC_WORDS = wordSet("lints diagnostics errors problems");
const EDITOR_WORDS = wordSet("edit editor patch replace multiedit");
const WAIT_WORDS = wordSet("sleep wait await");
const CODE_WORDS = wordSet(
  "run execute eval evaluate python ipython jupyter repl interpreter script make npm gradle maven cargo",
);
const DELEGATION =
  /^(?:task|agent)$|\b(?:sub ?agents?|delegate|(?:spawn|invoke|dispatch|call|run|wait)(?: \w+)? agents?)\b/;
const STARTING_VERBS = wordSet("start spawn launch trigger deploy submit enqueue schedule retry");

const known = new Map<string, NameFacts>();

export function readToolName(name: string): NameFacts {
  return known.get(name) ?? remember(known, name, interpret(name), 2000);
}

function interpret(name: string): NameFacts {
  // In mcp__server__tool, the server's name says nothing of what the tool does.
  const words = wordsOf(name.split("__").at(-1) ?? name);
  const has = (set: ReadonlySet<string>): boolean => words.some((word) => set.has(word));
  const check = checkOf(words.filter((word) => word !== "run" && word !== "execute" && word !== "all").join(" "));
  const { kind, action } = check ? { kind: "read" as const, action: undefined } : kindOfWhole(words);
  const handoff = HANDS_TO.exec(words.join(" "));
  return {
    kind,
    action,
    check,
    handsTo: handoff ? (handoff[1] ?? "") : undefined,
    isLocal: has(GREP_WORDS) || has(FILE_WORDS),
    readsDiagnostics: has(DIAGNOSTIC_WORDS),
    isShell: has(SHELL_WORDS),
    isEditor: has(EDITOR_WORDS) || words.join(" ") === "write" || (kind === "write" && words.includes("file")),
    isRunner: /^(?:run|execute|system|console|cli)$/.test(words.join(" ")),
    isGrep: has(GREP_WORDS),
    isSleep: has(WAIT_WORDS) || /^(?:pause|delay)$/.test(words.join(" ")),
    runsCode: has(CODE_WORDS),
    startsWork: kind !== "read" && STARTING_VERBS.has(words[0] ?? ""),
    deletes: words.includes("delete") || words.includes("remove"),
    roles: lazy(() => rolesOf(name, words.join(" "))),
  };
}

function rolesOf(name: string, words: string): Roles {
  return {
    deed: deedOfTool(words),
    isInterpreter: /\b(?:i?python|jupyter|repl|interpreter|(?:run|execute) (?:code|script|cell))\b/.test(words),
    delegates: DELEGATION.test(words),
    reverts: /^(?:git (?:checkout|restore|stash|revert)|(?:revert|restore|undo) (?:files?|edits?|changes?))$/.test(
      words,
    ),
    todos: readTodoName(name),
    move: readMoveName(words),
  };
}

function checkOf(subject: string): CheckKind | undefined {
  if (/^(?:(?:unit )?tests?(?: suite)?|pytest|jest|vitest)$/.test(subject)) return "test";
  if (/^(?:lint|linter|eslint)$/.test(subject)) return "lint";
  return /^(?:type ?check|tsc|mypy)$/.test(subject) ? "typecheck" : undefined;
}

/** `find_and_replace` does what its strongest part does. */
function kindOfWhole(words: readonly string[]): Effect {
  const parts = words
    .join(" ")
    .split(/ (?:and|or) /)
    .map((part) => kindOf(part.split(" ")));
  return parts.find(({ kind }) => kind === "send") ?? parts.find(({ kind }) => kind === "write") ?? parts[0] ?? {};
}

function kindOf(words: readonly string[]): Effect {
  const [first = ""] = words;
  if (words.some((word) => THINK_WORDS.has(word)) || words.join("") === "todowrite") return { kind: "think" };
  if (QUESTION_WORDS.has(first)) return { kind: "read" };
  if (HANDOFF.test(words.join(" ")) || /^check (?:in|out)\b/.test(words.join(" "))) return {};
  for (const [index, word] of words.entries()) {
    if (READ_VERBS.has(word)) return { kind: "read" };
    const action = outwardAction(word, words.slice(index + 1));
    if (action) return { kind: "send", action };
    if (WRITE_VERBS.has(word)) return { kind: "write" };
  }
  if (READ_NOUNS.has(words.at(-1) ?? "")) return { kind: "read" };
  const action = words.some((word) => TOPIC_NOUNS.has(word)) ? undefined : OUTWARD_VERBS_OR_NOUNS.get(first);
  return action ? { kind: "send", action } : {};
}

function outwardAction(verb: string, rest: readonly string[]): OutwardAction | undefined {
  // The last noun before a preposition is the object: `send_order_confirmation_to_buyer` sends a confirmation.
  const end = rest.findIndex((word) => /^(?:to|for|with|from|in|on|api|tool|v\d)$/.test(word));
  const object = (end === -1 ? rest : rest.slice(0, end)).at(-1) ?? "";
  const ofObject = OUTWARD_NOUNS.get(object);
  if (verb === "send") {
    const isForProgram = rest.join(" ") === "request" || rest.some((word) => PROGRAM_INPUT.has(word));
    return ofObject ?? (isForProgram ? undefined : "send");
  }
  if (verb === "post" && rest[0] === "to") return "send";
  if (!CARRIER_VERBS.has(verb)) return OUTWARD_VERBS.get(verb);
  // To process a message is to read it, and to create a book is to list it.
  const isInward = rest.includes("draft") || object === "book" || (verb === "process" && ofObject === "send");
  return isInward ? undefined : ofObject;
}

function byAction(words: Partial<Record<OutwardAction, string>>): ReadonlyMap<string, OutwardAction> {
  const lists = Object.entries(words) as [OutwardAction, string][];
  return new Map(lists.flatMap(([action, list]) => list.split(" ").map((word) => [word, action] as const)));
}
