import { detectorTable, times } from "../../../test/scenario.js";

const retrieval = (fields) => ({ type: "retrieval", source: "docs", ...fields });
const minScore = (value) => ({ detectors: { retrieval_mismatch: { minScore: value } } });

detectorTable("retrieval_mismatch", {
  fires: [
    {
      name: "on a low score",
      script: [retrieval({ score: 0.52 })],
      findings: [{ severity: "medium", step: 1, evidence: { source: "docs", score: 0.52, threshold: 0.7 } }],
    },
    {
      name: "just below the threshold, without rounding up to it",
      script: [retrieval({ score: 0.6999999 })],
      findings: [{ description: 'A retrieval from "docs" scored 0.6999999, below 0.7.' }],
    },
    { name: "on a score of zero", script: [retrieval({ score: 0, content: { score: 0.9 } })] },
    { name: "on a similarity_score in the content", script: [retrieval({ content: { similarity_score: 0.4 } })] },
    { name: "on a score in JSON text", script: [retrieval({ content: '{"score": 0.4}' })] },
    {
      name: "when the best document is poor",
      script: [retrieval({ content: [{ score: 0.2 }, { score: 0.6 }] })],
      findings: [{ evidence: { score: 0.6 } }],
    },
    {
      name: "in content too long to be stored whole",
      script: [retrieval({ content: { score: 0.4, text: "word ".repeat(9000) } })],
    },
    {
      name: "for each poor retrieval",
      script: times(2, () => retrieval({ score: 0.1 })),
      findings: [{ step: 1 }, { step: 2 }],
    },
    { name: "on another scale", config: minScore(12.5), script: [retrieval({ score: 12 })] },
  ],
  quiet: [
    { name: "at exactly 0.7", script: [retrieval({ score: 0.7 })] },
    {
      name: "without a score",
      script: [
        retrieval({}),
        retrieval({ content: "score: 0.1" }),
        retrieval({ content: { score: null } }),
        retrieval({ content: [] }),
      ],
    },
    {
      name: "on a score that is no number",
      script: [retrieval({ content: { score: "low" } }), retrieval({ content: { score: "" } })],
    },
    { name: "when one document is good", script: [retrieval({ content: [{ score: 0.2 }, { score: 0.9 }] })] },
    { name: "when the event's own score is good", script: [retrieval({ score: 0.8, content: { score: 0.1 } })] },
    { name: "at a lower threshold", config: minScore(0.5), script: [retrieval({ score: 0.52 })] },
  ],
});
