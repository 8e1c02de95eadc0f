/** What a run's events held, so that a detector can say when it had nothing to judge. */
export interface Coverage {
  callsWithoutArgs: number;
  resultsWithoutOutput: number;
  retrievalsWithoutScore: number;
  hasCalls: boolean;
  hasResults: boolean;
  hasDecisions: boolean;
  hasPrompt: boolean;
  hasRetrievals: boolean;
  hasModelText: boolean;
  hasFinishReason: boolean;
  hasTokens: boolean;
  hasCost: boolean;
  /** Some response has tokens and no cost, since its model has no price. */
  lacksPrice?: boolean;
  hasTimes: boolean;
  /** A person's request was recorded. */
  hasInput: boolean;
  /** It ended ok, and no reply was recorded. */
  lacksReply: boolean;
  /** The words of a reply or a decision were withheld by `capture: none`. */
  lacksWords: boolean;
  /** They were withheld by a sender that did not work out what they mean. */
  lacksWordingFacts?: boolean;
  /** Its reply is in a language that the rules do not read. */
  isReplyUnread?: boolean;
  /** Events of the run, or of another in its family, were lost. */
  isIncomplete?: boolean;
  /** It has not ended. */
  isOpen: boolean;
  /** A clock tick has judged it. */
  wasTicked: boolean;
}

export function lacksArguments(coverage: Coverage): string | undefined {
  return coverage.callsWithoutArgs > 0 ? "tool arguments were not recorded; turn on content capture" : undefined;
}

export function lacksOutput(coverage: Coverage): string | undefined {
  return coverage.resultsWithoutOutput > 0 ? "tool output was not recorded; turn on content capture" : undefined;
}

export function lacksArgumentsOrOutput(coverage: Coverage): string | undefined {
  return lacksArguments(coverage) ?? lacksOutput(coverage);
}

export function lacksResults(coverage: Coverage): string | undefined {
  return coverage.hasCalls && !coverage.hasResults && !coverage.isOpen ? "no tool results were recorded" : undefined;
}

export function lacksWordingFacts(coverage: Coverage): string | undefined {
  return coverage.lacksWordingFacts ? "capture: none withholds the words" : undefined;
}

export function lacksDecisions(coverage: Coverage): string | undefined {
  return coverage.hasDecisions ? lacksWordingFacts(coverage) : "no decision events";
}

export function lacksReply(coverage: Coverage): string | undefined {
  return coverage.lacksReply ? "no final reply was recorded" : undefined;
}

export function lacksClaims(coverage: Coverage): string | undefined {
  if (coverage.isReplyUnread) return "the reply is not in English";
  return lacksReply(coverage) ?? lacksWordingFacts(coverage);
}
