import type { CheckKind, ToolKind } from "../events/event.js";
import { remember } from "./bounded.js";
import { wordSet, wordsOf } from "./words.js";

/** An action that reaches the outside world and cannot be taken back. */
export type OutwardAction = "send" | "pay" | "order" | "transfer";

/** What a tool's name says about it. */
export interface NameFacts {
  kind?: ToolKind;
  action?: OutwardAction;
  check?: CheckKind;
  isShell: boolean;
  isEditor: boolean;
  isSleep: boolean;
}

export const READ_VERBS = wordSet(`
  get read list search find fetch lookup look query view show describe inspect check grep glob ls cat browse retrieve
  count calculate compute extract scan peek tail head validate verify preview estimate compare analyze analyse`);
/** Nouns that turn a verb before them into a topic: `order_status` orders nothing. */
export const READ_NOUNS = wordSet("status history details detail info policy options summary log logs list");
const WRITE_VERBS = wordSet(`
  write edit create update delete remove add set insert append replace patch apply put save move rename copy modify
  cancel install commit make mkdir upsert drop enable disable reset restart toggle`);
const THINK_WORDS = wordSet("think thinking thought sequentialthinking reflect scratchpad");
const OUTWARD_VERBS = new Map<string, OutwardAction>([
  ...["send", "resend", "publish", "notify", "tweet"].map((verb): [string, OutwardAction] => [verb, "send"]),
  ["pay", "pay"],
  ["buy", "order"],
]);
/** These are nouns as often as verbs, so any plain verb in the name outranks them. */
const OUTWARD_NOUNS = new Map<string, OutwardAction>([
  ...["email", "mail", "sms", "message", "reply", "comment"].map((noun): [string, OutwardAction] => [noun, "send"]),
  ...["payment", "charge", "refund", "payout"].map((noun): [string, OutwardAction] => [noun, "pay"]),
  ...["order", "purchase", "book", "booking"].map((noun): [string, OutwardAction] => [noun, "order"]),
  ...["transfer", "wire"].map((noun): [string, OutwardAction] => [noun, "transfer"]),
]);
/** Verbs that carry out the noun after them: `place_order`, `create_payment`. */
const CARRIER_VERBS = wordSet("create make place submit post issue process execute initiate");
const SHELL_WORDS = wordSet("bash shell sh zsh terminal exec cmd powershell command");
const EDITOR_WORDS = wordSet("edit editor patch replace multiedit");

const known = new Map<string, NameFacts>();

export function readToolName(name: string): NameFacts {
  return known.get(name) ?? remember(known, name, interpret(name), 2000);
}

function interpret(name: string): NameFacts {
  // In mcp__server__tool, the server's name says nothing of what the tool does.
  const words = wordsOf(name.split("__").at(-1) ?? name);
  const has = (set: ReadonlySet<string>): boolean => words.some((word) => set.has(word));
  const check = checkOf(words.filter((word) => word !== "run" && word !== "execute" && word !== "all").join(" "));
  const { kind, action } = check ? { kind: "read" as const, action: undefined } : kindOf(words);
  return {
    kind,
    action,
    check,
    isShell: has(SHELL_WORDS),
    isEditor: has(EDITOR_WORDS) || words.join(" ") === "write" || (kind === "write" && words.includes("file")),
    isSleep: words[0] === "sleep" || words[0] === "wait",
  };
}

function checkOf(subject: string): CheckKind | undefined {
  if (/^(?:(?:unit )?tests?(?: suite)?|pytest|jest|vitest)$/.test(subject)) return "test";
  if (/^(?:lint|linter|eslint)$/.test(subject)) return "lint";
  return /^(?:type ?check|tsc|mypy)$/.test(subject) ? "typecheck" : undefined;
}

function kindOf(words: readonly string[]): Pick<NameFacts, "kind" | "action"> {
  if (words.some((word) => THINK_WORDS.has(word)) || words.join("") === "todowrite") return { kind: "think" };
  const noun = words.map((word) => OUTWARD_NOUNS.get(word)).find((action) => action !== undefined);
  const endsInTopic = READ_NOUNS.has(words.at(-1) ?? "");
  for (const word of words) {
    if (READ_VERBS.has(word)) return { kind: "read" };
    const verb = OUTWARD_VERBS.get(word);
    if (verb) return { kind: "send", action: verb === "send" ? (noun ?? verb) : verb };
    if (noun && CARRIER_VERBS.has(word) && !words.includes("draft")) return { kind: "send", action: noun };
    if (WRITE_VERBS.has(word)) return { kind: "write" };
  }
  if (endsInTopic) return { kind: "read" };
  const leading = OUTWARD_NOUNS.get(words[0] ?? "");
  return leading ? { kind: "send", action: leading } : {};
}
