import type { Settings } from "../../core/config/settings.js";
import { excerpt } from "../../core/events/excerpt.js";
import { MASK, maskSecrets } from "../../core/events/secrets/secrets.js";
import type { Waste } from "../../core/events/waste.js";
import type { FinishedCall } from "../../core/facts/finished-call.js";
import { readShellCommand } from "../../core/facts/shell/shell-command.js";
import { commandsOf, programOf } from "../../core/facts/shell/shell-program.js";

/** A call that failed or was a red check, without its particulars. It is plain data, so that it can cross threads. */
export interface FailedCall {
  /** The tool, or for a shell the program with its subcommand, such as `npm run lint`. */
  name: string;
  isCommand: boolean;
  /** The first sentence of the error's pattern. */
  error?: string;
  isRedTest: boolean;
  spent: Waste;
}

/** These prepare for a line's real command. */
const PREPARATION = /^(?:cd|pushd|export|set|source|\.|echo|sleep|for|while|if|)$/;
const SUBCOMMAND = /^[a-z][a-z:-]{0,19}$/;
/** After other programs, a plain word is an operand, which may be private. */
const HAS_SUBCOMMANDS =
  /^(?:git|gh|glab|go|cargo|npm|pnpm|yarn|bun|deno|make|just|task|mise|rake|uv|pip3?|poetry|docker|kubectl|helm|terraform|dotnet|mvnw?|gradlew?|bundle|composer|brew|apt(?:-get)?|aws|gcloud|az|ruff)$/;
const GROUPS = /^(?:run|pr|issue|compose|mod)$/;

export function failedCallOf(finished: FinishedCall, { capture }: Settings): FailedCall | undefined {
  const { call, result, checks, spent, succeeded, blocked, waiting, origin } = finished;
  // An agent that waits for a service expects its probes to fail, and a job's check is not the call that reports it.
  if (spent === undefined || succeeded || blocked || waiting === "patient" || (origin && !result.failed))
    return undefined;
  const redKind = checks.find(({ passed }) => !passed)?.kind;
  if (!result.failed && redKind === undefined) return undefined;
  const command = call.facts.isShell && capture !== "none" ? commandIn(call.argsPreview, redKind) : undefined;
  const pattern = result.pattern === MASK ? undefined : result.pattern?.replace(/(?<=\w\.) .*/, "");
  const error = redKind === undefined ? pattern : `a red ${redKind} check`;
  return {
    name: command ?? excerpt(call.tool),
    isCommand: command !== undefined,
    error,
    isRedTest: redKind === "test",
    spent,
  };
}

/** The command of a line that ran the red check, or else its first real one. */
function commandIn(line: string, redKind: string | undefined): string | undefined {
  if (/^(?:\{"|\*\*\* Begin Patch)/.test(line)) return undefined;
  const commands = commandsOf(maskSecrets(line)).map(({ words }) => ({ words, ...programOf(words) }));
  const isRed = ({ words }: { words: string[] }): boolean =>
    readShellCommand(words.join(" ")).checks?.some(({ kind }) => kind === redKind) === true;
  const command = (redKind && commands.findLast(isRed)) || commands.find(({ program }) => !PREPARATION.test(program));
  if (command === undefined) return undefined;
  const { program, args } = command;
  const [first = "", second = ""] = HAS_SUBCOMMANDS.test(program) ? args : [];
  const subcommand = SUBCOMMAND.test(first)
    ? [first, ...(GROUPS.test(first) && SUBCOMMAND.test(second) ? [second] : [])]
    : [];
  return excerpt([program, ...subcommand].join(" "));
}
