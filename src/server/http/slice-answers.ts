import * as z from "zod/mini";
import type { AgentComparison, AgentSlices, FieldValues, SessionTurn } from "../../guard/client/slice-api.js";
import type { ComparedMeasure, Contributor } from "../../traces/compare/comparison.js";
import { CONCERNS } from "../../traces/compare/measures.js";
import { flag, maybeText, named, number, type ShapeOf, shaped, text, time } from "./answer-parts.js";
import { runFields } from "./answers.js";

const valueFields: ShapeOf<FieldValues> = {
  values: z.array(z.object({ value: text, lastSeenAt: time })),
  truncated: z.optional(flag),
};
const fieldValues = shaped<FieldValues>(valueFields);

export const agentSlices = named<AgentSlices>("AgentSlices", {
  version: fieldValues,
  environment: fieldValues,
  user: fieldValues,
  model: fieldValues,
  tags: z.array(z.object({ name: text, ...valueFields })),
  truncated: z.optional(flag),
});

export const sessionTurn = named<SessionTurn>("SessionTurn", { ...runFields, input: maybeText, reply: maybeText });

const sides = z.object({ before: number, after: number });
const contributors = z.array(shaped<Contributor>({ name: text, before: number, after: number }));

export const agentComparison = named<AgentComparison>("Comparison", {
  verdict: z.enum(["worse", "better", "noClearChange", "tooFewRuns"]),
  decidedBy: z.array(text),
  runs: sides,
  observations: sides,
  measures: z.array(
    shaped<ComparedMeasure>({
      id: text,
      name: text,
      unit: z.enum(["share", "number", "usd", "seconds"]),
      concern: z.enum(CONCERNS),
      before: z.nullable(number),
      after: z.nullable(number),
      runs: sides,
      change: z.nullable(number),
      interval: z.nullable(z.tuple([number, number])),
      verdict: z.optional(z.enum(["worse", "better", "slight"])),
      isEstimate: z.optional(flag),
    }),
  ),
  contributors: z.object({ failedCalls: contributors, calls: contributors, incidents: contributors }),
  truncated: z.object({ before: flag, after: flag }),
});
