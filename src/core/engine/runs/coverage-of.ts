import type { Coverage } from "../../detectors/coverage.js";
import { storedWording } from "../../detectors/wording/wording-facts.js";
import type { KnownEvent } from "../../events/event.js";
import { MASK } from "../../events/secrets/secrets.js";
import { claimsOf } from "../../facts/claims/reply-claims.js";
import { retrievalScore } from "../../facts/text/text-facts.js";

/** Notes what kind of data an event brought. Calls and results are noted where their facts are known. */
export function noteCoverage(coverage: Coverage, event: KnownEvent): void {
  switch (event.type) {
    case "run_start":
      coverage.hasInput ||= event.input !== undefined && event.input.trim() !== "";
      break;
    case "user_message":
      coverage.hasInput = true;
      break;
    case "model_response":
      coverage.hasModelText ||= event.text !== undefined || event.reasoning !== undefined;
      coverage.hasFinishReason ||= event.finishReason !== undefined || event.maxTokens !== undefined;
      coverage.hasTokens ||= event.inputTokens !== undefined || event.outputTokens !== undefined;
      coverage.hasCost ||= event.costUsd !== undefined;
      break;
    case "decision":
      coverage.hasDecisions = true;
      if (event.action === MASK) noteWithheld(coverage, storedWording(event).acknowledges);
      break;
    case "prompt":
      coverage.hasPrompt = true;
      break;
    case "retrieval":
      coverage.hasRetrievals = true;
      if (retrievalScore(event) === undefined) coverage.retrievalsWithoutScore++;
      break;
    case "run_end":
      coverage.isOpen = false;
      if (event.reply === MASK) noteWithheld(coverage, claimsOf(MASK, event.facts).claims);
      coverage.hasModelText ||= event.reply !== undefined;
      coverage.lacksReply = (event.status ?? "ok") === "ok" && event.reply === undefined;
      break;
  }
}

function noteWithheld(coverage: Coverage, fact: unknown): void {
  coverage.lacksWords = true;
  if (fact === undefined) coverage.lacksWordingFacts = true;
}
