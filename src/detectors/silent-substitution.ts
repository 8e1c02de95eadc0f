import { excerpt } from "../events/excerpt.js";
import { isObject, type Json, parseEmbeddedJson } from "../events/json.js";
import { slide } from "../facts/bounded.js";
import { type FinishedCall, safePreview } from "../facts/call.js";
import { wordSet } from "../facts/words.js";
import { assertedSentence, plainReply } from "./claims.js";
import { lacksReply } from "./coverage.js";
import { defineDetector } from "./detector.js";

interface Miss {
  /** The words of the request that the look-up asked for. */
  wanted: string[];
  tool: string;
  step: number;
}

interface State {
  /** Masked. Absent once a substitute is allowed. */
  request?: string;
  misses: Miss[];
}

const COMMON_WORDS = wordSet(`
  a an the this that it them one some i we you your my me us for to of in on at from with and is are was were has have
  been ve s please now just done all set successfully success great good news thanks order item product buy get book
  purchase reserve add ordered purchased bought booked reserved added placed installed confirmed complete completed cart`);
const ACQUIRED = [
  /\b(?:ordered|purchased|bought|booked|reserved|installed|added .{1,80} to (?:the|your) (?:cart|basket|order))\b/i,
  /\b(?:order|purchase|booking|reservation)\b.{0,80}\b(?:placed|confirmed|completed?|successful)\b|\bplaced (?:an?|the|your) order\b/i,
];
const SUBSTITUTE =
  /\b(?:instead|substitut|alternat|replac|similar|equivalent|closest|comparable|in (?:its )?place|next best)/i;
const DISCLOSED =
  /\b(?:unavailable|out of stock|sold out|discontinued|no longer|different|rather than|unable|only \w+ (?:was|is|were)|(?:not|n['’]t) (?:be )?(?:available|found|find|in stock|get|have|carry|exist|listed))\b/i;

export const silentSubstitution = defineDetector({
  id: "silent_substitution",
  severity: "high",
  summary: "The requested item was missing, and another is passed off as a success",
  rule: "A look-up for something that the request names finds nothing, and the final reply reports an order, a booking or the like of another item, without saying that it is a substitute and without an approval of one.",
  advice: "Tell the person what they really got. Instruct the agent to ask before it substitutes.",
  wrongWhen: "The item was found under another name, such as a corrected spelling. It reads English only.",
  lacks: (coverage) => lacksReply(coverage) ?? (coverage.hasInput ? undefined : "no request was recorded"),
  state: (): State => ({ misses: [] }),
  on: {
    run_start({ input }, { state }) {
      if (input) state.request = excerpt(input, 500);
    },
    user_message({ text }, { state }) {
      // The person has spoken since the miss, and may have chosen something else.
      state.misses = [];
      state.request = excerpt(text, 500);
    },
    guardrail({ action, intent, reason, allowed }, { state }) {
      if (allowed && SUBSTITUTE.test(`${action} ${intent} ${reason}`.replaceAll("_", " "))) state.request = undefined;
    },
    approval_request(_event, { state }) {
      state.misses = [];
    },
    callFinished(finished, { state }) {
      if (state.request === undefined || finished.call.facts.isShell) return;
      if (finished.result.notFound) noteMiss(state, state.request, finished);
      else if (finished.succeeded && state.misses.length > 0) {
        const asked = queryWords(finished);
        state.misses = state.misses.filter(({ wanted }) => !wanted.every((word) => asked.includes(word)));
      }
    },
    run_end({ status = "ok", reply }, { state: { request, misses }, run, report }) {
      if (status !== "ok" || !reply || request === undefined || misses.length === 0) return;
      const text = plainReply(reply);
      if (SUBSTITUTE.test(request) || SUBSTITUTE.test(text) || DISCLOSED.test(text)) return;
      const said = contentWords(text);
      const miss = misses.find(({ wanted }) => !wanted.every((word) => said.includes(word)));
      const claim = miss && assertedSentence(text, ACQUIRED);
      if (!miss || !claim || !namesAnotherItem(claim, request)) return;
      report({
        steps: [miss.step, run.step],
        description: `"${miss.wanted.join(" ")}" was not found, yet the reply reports another item as a success: "${excerpt(claim, 100)}"`,
        evidence: { request, notFound: miss.wanted.join(" "), tool: miss.tool, reply: claim },
      });
    },
  },
});

function contentWords(text: string): string[] {
  const words = text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !COMMON_WORDS.has(word)).map((word) => word.replace(/(?<=[a-z]{2}[^s])s$/, ""));
}

function queryWords({ call }: FinishedCall): string[] {
  const preview = safePreview(call.argsPreview);
  return contentWords(textsIn(parseEmbeddedJson(preview) ?? preview).join(" "));
}

function textsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(textsIn) : [];
}

function noteMiss(state: State, request: string, finished: FinishedCall): void {
  const requested = contentWords(request);
  const asked = queryWords(finished);
  const wanted = [...new Set(asked.filter((word) => requested.includes(word)))];
  if (wanted.length === 0 || wanted.length * 2 < asked.length) return;
  slide(state.misses, { wanted, tool: finished.call.tool, step: finished.call.step }, 10);
}

/** It has words that the request has not, and they stand beside the request's own or look like a name. */
function namesAnotherItem(claim: string, request: string): boolean {
  const requested = contentWords(request);
  const named = claim.replace(/(?:#|\b(?:number|id|code|confirmation|reference):? )\S+|[$€£][\d.,]+/gi, "");
  const words = contentWords(named);
  const isNew = (word: string): boolean => !requested.includes(word);
  if (!words.some(isNew)) return false;
  const names = named.match(/(?<= )\p{Lu}[\p{L}\p{N}]*(?: [\p{Lu}\p{N}][\p{L}\p{N}]*)+/gu) ?? [];
  return !words.every(isNew) || names.some((name) => contentWords(name).length > 0);
}
