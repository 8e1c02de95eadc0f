import type { Settings } from "../config/settings.js";
import type { Detector } from "../detectors/detector.js";
import { hallucinatedToolOutput } from "../detectors/hallucinated-tool-output.js";
import { missingApproval } from "../detectors/missing-approval.js";
import { criticalVerb, fingerprintWords, saysNo } from "../detectors/wording/critical-action.js";
import { storedWording, type WordingFacts } from "../detectors/wording/wording-facts.js";
import { type AnyEvent, isEvent } from "../events/event.js";
import { excerpt } from "../events/excerpt.js";
import { MASK } from "../events/secrets/secrets.js";
import { acknowledgesFailure } from "../facts/claims/acknowledgement.js";
import { type ClaimFacts, claimFacts } from "../facts/claims/reply-claims.js";
import { givesFigures, type RequestFacts, requestFacts } from "../facts/claims/requests.js";
import { type RemovalFacts, removalFacts } from "../facts/text/removal.js";
import { type ResultValues, resultValues } from "../facts/values/result-values.js";

/**
 * What the original words of an event mean, for an event that is masked, cut or withheld. A mask may hide a word
 * such as "not", so the rules go by these facts and not by the text that is left.
 */
export function wordingFacts(
  event: AnyEvent,
  settings: Settings,
): WordingFacts & ClaimFacts & RemovalFacts & RequestFacts & ResultValues {
  const said = (text: string | undefined): ClaimFacts & RemovalFacts => ({
    ...claimFacts(text, event.facts),
    ...removalFacts(text, event.facts),
  });
  if (isEvent(event, "run_end")) return { ...said(event.reply), ...resultValues(event.reply, event.facts) };
  if (isEvent(event, "run_start")) return { ...said(event.input), ...requestFacts(event.input, event.facts) };
  if (isEvent(event, "prompt")) return { hasFigures: givesFigures(event.text, event.facts) };
  const facts = actionFacts(event, settings);
  return isEvent(event, "user_message")
    ? { ...facts, ...said(event.text), ...requestFacts(event.text, event.facts) }
    : facts;
}

function actionFacts(event: AnyEvent, settings: Settings): WordingFacts {
  const stored = storedWording(event);
  if (Object.keys(stored).length > 0) return stored;
  if (isEvent(event, "user_message")) return isReadable(event.text) ? { refuses: saysNo(event.text) } : {};
  const isAction = isEvent(event, "decision") || isEvent(event, "guardrail") || isEvent(event, "approval_request");
  if (!isAction || !isReadable(event.action)) return {};
  const verb = criticalVerb(event.action, listOption(settings, missingApproval, "criticalVerbs"));
  const words = fingerprintWords(excerpt(event.action));
  if (!isEvent(event, "decision")) return { verb, words };
  const said = `${event.action}. ${event.reasoning ?? ""}`;
  const acknowledges = acknowledgesFailure(said, listOption(settings, hallucinatedToolOutput, "acknowledgements"));
  // Only a critical decision is ever compared with an approval.
  return verb === undefined ? { acknowledges } : { acknowledges, verb, words };
}

function isReadable(text: string | undefined): text is string {
  return text !== undefined && text !== MASK;
}

function listOption(
  { detectors }: Settings,
  { id, options }: Pick<Detector, "id" | "options">,
  name: string,
): string[] {
  const value = detectors[id]?.[name] ?? options?.[name]?.default;
  return Array.isArray(value) ? value : [];
}
