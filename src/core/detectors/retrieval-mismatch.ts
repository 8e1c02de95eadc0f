import { excerpt } from "../events/excerpt.js";
import { retrievalScore } from "../facts/text/text-facts.js";
import { defineDetector } from "./detector.js";

export const retrievalMismatch = defineDetector({
  id: "retrieval_mismatch",
  severity: "medium",
  summary: "Retrieved context matches the question poorly",
  rule: "A retrieval's score is below `minScore`. The score is the event's own, else `similarity_score` or `score` in its content; of several documents, the best counts.",
  advice: "Check the query and the index, and keep weak matches out of the context.",
  wrongWhen: "Your retriever scores on another scale, or reports distances. Set `minScore` from its good matches.",
  options: {
    minScore: {
      default: 0.7,
      max: 1000,
      unit: "fraction",
      description: "A retrieval that scores below this raises a finding.",
    },
  },
  lacks(coverage) {
    if (!coverage.hasRetrievals) return "no retrieval events";
    return coverage.retrievalsWithoutScore > 0 ? "retrievals have no score" : undefined;
  },
  on: {
    retrieval(event, { options, run, report }) {
      const score = retrievalScore(event);
      if (score === undefined || score >= options.minScore) return;
      const source = excerpt(event.source, 80);
      const rounded = Number(score.toPrecision(6));
      report({
        subject: source,
        episode: run.step,
        description: `A retrieval from "${source}" scored ${rounded < options.minScore ? rounded : score}, below ${options.minScore}.`,
        evidence: { source, score, threshold: options.minScore },
      });
    },
  },
});
