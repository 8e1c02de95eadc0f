import { cut, excerpt } from "../events/excerpt.js";
import { isObject, type Json, type JsonObject, parseEmbeddedJson, setOwn } from "../events/json.js";
import { safeHash } from "../events/secrets/fingerprints.js";
import { maskJson } from "../events/secrets/secrets.js";
import type { CallFacts } from "./call-facts.js";
import { storedFacts } from "./stored-facts.js";

/** A tool call, with the facts that all detectors share. */
export interface Call {
  id?: string;
  tool: string;
  step: number;
  time?: number;
  batch?: string;
  /** Calls that the model made without seeing a result in between share this number. */
  attempt: number;
  facts: CallFacts;
  /** Repeating it is no fault: `tools.<name>.exempt`. */
  exempt: boolean;
  /** No earlier call of the run has a result, so the calls alone must tell. */
  resultsUnknown: boolean;
  /** How often the run has made this same call, this one included. */
  occurrence: number;
  /** A repeat that waits for something, or moves on; `overdue` once that has gone on for too long. */
  waiting?: "patient" | "overdue";
  /** A repeat after a pause that the agent chose, or a relative move. It may be nudged, but is not halted. */
  isDeliberate?: boolean;
  /** An age or an idle time grows in its results. The agent may be waiting for just that, so it is not halted either. */
  watchesAge?: boolean;
  /** The start of the arguments, not masked. Show it through `describeCall`. */
  argsPreview: string;
  /** Under `capture: none`, stands in for the words of the preview, which an error may quote. It is never sent. */
  argumentWords?: number[];
}

const PREVIEW_CHARS = 600;

/** `line` is what `shellLine` gives. */
export function previewArguments(args: Json | undefined, line: string | undefined): string {
  if (args === undefined) return "";
  const text = line ?? (typeof args === "string" ? args : JSON.stringify(withShortTexts(args)));
  return text.length > PREVIEW_CHARS ? text.slice(0, PREVIEW_CHARS) : text;
}

/** The length and the hash of a command, by which its echo is known when its words are withheld. */
export function echoOf(preview: string): string {
  return `${preview.length} ${safeHash(preview)}`;
}

/** The preview of the original arguments, which a sealed call carries since its own may have been cut. */
export function storedPreview({ facts }: { facts?: unknown }): string | undefined {
  return storedFacts<{ preview: string }>(facts, { preview: "string" })?.preview;
}

/** An edit may carry a whole file, of which a preview shows only the start. */
function withShortTexts(args: Json): Json {
  if (!isObject(args)) return args;
  let short: JsonObject | undefined;
  for (const key in args) {
    const value = args[key];
    if (typeof value !== "string" || value.length <= PREVIEW_CHARS || !Object.hasOwn(args, key)) continue;
    short ??= { ...args };
    setOwn(short, key, value.slice(0, PREVIEW_CHARS));
  }
  return short ?? args;
}

/** The arguments on one line, with secrets masked. */
export function safePreview(argsPreview: string): string {
  const fields = parseEmbeddedJson(argsPreview);
  return excerpt(fields === undefined ? argsPreview : JSON.stringify(maskJson(fields)), 200);
}

/** Names a call for people and for the model: `search {"q":"tea"}`. */
export function describeCall(call: Pick<Call, "tool" | "argsPreview">, maxLength = 90): string {
  const args = safePreview(call.argsPreview);
  const tool = excerpt(call.tool);
  return `\`${cut(args === "" || args === "{}" ? tool : `${tool} ${args}`, maxLength)}\``;
}
