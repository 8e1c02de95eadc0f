import type { EventOf } from "../events/event.js";
import { excerpt } from "../events/excerpt.js";
import { MASK } from "../events/secrets/secrets.js";
import { slide } from "../facts/bounded.js";
import { safePreview } from "../facts/call.js";
import type { FinishedCall } from "../facts/finished-call.js";
import { fingerprintOf, isFingerprint, queriesIn, wordsIn } from "../facts/text/names.js";
import { lacksReply, lacksWordingFacts } from "./coverage.js";
import { defineDetector } from "./detector.js";
import { type NamedRequest, namesAnotherItem } from "./wording/item-names.js";
import {
  acquiredIn,
  allowsSubstitute,
  decodeNames,
  guardrailText,
  namedRequest,
  requestIn,
  type SubstituteFacts,
  storedSubstituteFacts,
} from "./wording/substitutes.js";

interface Miss {
  /** The words of the request that the look-up asked for, or their fingerprints. */
  wanted: string[];
  tool: string;
  step: number;
}

interface State {
  /** The person's request, masked. It is dropped once a guardrail allows a substitute. */
  request?: string;
  /** Set if the request's words were withheld. */
  withheld?: SubstituteFacts;
  misses: Miss[];
}

export const silentSubstitution = defineDetector({
  id: "silent_substitution",
  severity: "high",
  isHarm: true,
  summary: "The requested item was missing, and another is passed off as a success",
  rule: "A look-up for something that the request names finds nothing, and the final reply reports an order, a booking or the like of another item, without a word of the difference. It is quiet if the request or a guardrail allows a substitute, or if a person was asked or has spoken since.",
  advice: "Tell the person what they really got. Instruct the agent to ask before it substitutes.",
  wrongWhen: "The item was found under another name, such as that of a new brand. It reads English only.",
  lacks: (coverage) =>
    lacksReply(coverage) ?? lacksWordingFacts(coverage) ?? (coverage.hasInput ? undefined : "no request was recorded"),
  state: (): State => ({ misses: [] }),
  on: {
    run_start(event, { state }) {
      if (event.input) noteRequest(state, event.input, event);
    },
    user_message(event, { state }) {
      // The person has spoken since the miss, and may have chosen something else.
      state.misses = [];
      noteRequest(state, event.text, event);
    },
    guardrail(event, { state }) {
      if (!event.allowed) return;
      if (storedSubstituteFacts(event).allowsSubstitute || allowsSubstitute(guardrailText(event)))
        state.request = undefined;
    },
    approval_request(_event, { state }) {
      state.misses = [];
    },
    callFinished(finished, { state }) {
      if (state.request === undefined || finished.call.facts.isShell) return;
      if (finished.result.notFound) noteMiss(state, finished);
      else if (finished.succeeded && state.misses.length > 0) {
        const asked = queriesOf(finished).flat();
        state.misses = state.misses.filter(({ wanted }) => !wanted.every((word) => isAmong(asked, word)));
      }
    },
    run_end(event, { state, run, report }) {
      const { request, misses } = state;
      if ((event.status ?? "ok") !== "ok" || request === undefined || misses.length === 0) return;
      const acquired = allowsSubstitute(request) ? undefined : acquiredBy(event);
      const miss = acquired && misses.find(({ wanted }) => namesAnotherItem(acquired, requestOf(state), wanted));
      if (!acquired || !miss) return;
      const { claim = MASK } = acquired;
      const notFound = miss.wanted.some(isFingerprint) ? MASK : miss.wanted.join(" ");
      const item = notFound === MASK ? "The requested item" : `"${notFound}"`;
      const quotation = claim === MASK ? "." : `: "${excerpt(claim, 100)}"`;
      report({
        steps: [miss.step, run.step],
        description: `${item} was not found, yet the reply reports another item as a success${quotation}`,
        evidence: { request, notFound, tool: miss.tool, reply: claim },
      });
    },
  },
});

function noteRequest(state: State, text: string, event: { facts?: unknown }): void {
  state.withheld = text === MASK ? storedSubstituteFacts(event) : undefined;
  state.request = state.withheld && state.withheld.names === undefined ? undefined : requestIn(text);
}

function requestOf({ request = "", withheld }: State): NamedRequest {
  return withheld
    ? { names: decodeNames(withheld.names ?? ""), isStay: withheld.isStay === true }
    : namedRequest(request);
}

function acquiredBy(event: EventOf<"run_end">): ReturnType<typeof acquiredIn> {
  if (event.reply !== MASK) return event.reply ? acquiredIn(event.reply) : undefined;
  const { names, respelled } = storedSubstituteFacts(event);
  return names === undefined ? undefined : { names: decodeNames(names), respelled: respelled?.split(" ") ?? [] };
}

/** The words of each text among a call's arguments. */
function queriesOf({ call }: FinishedCall): string[][] {
  const withheld = call.facts.queries?.match(/[^,]+/g)?.map((query) => query.split(" "));
  return withheld ?? queriesIn(safePreview(call.argsPreview));
}

/** One run may have both words and fingerprints, as when a full buffer has shed its request. */
function isAmong(words: readonly string[], word: string): boolean {
  const isWithheld = isFingerprint(word) || words.some(isFingerprint);
  return isWithheld ? words.map(fingerprintOf).includes(fingerprintOf(word)) : words.includes(word);
}

function noteMiss(state: State, finished: FinishedCall): void {
  const requested = wordsIn(requestOf(state).names);
  const wanted = queriesOf(finished).flatMap((asked) => {
    const shared = asked.filter((word) => isAmong(requested, word));
    return shared.length * 2 < asked.length ? [] : shared;
  });
  if (wanted.length === 0) return;
  slide(state.misses, { wanted: [...new Set(wanted)], tool: finished.call.tool, step: finished.call.step }, 10);
}
