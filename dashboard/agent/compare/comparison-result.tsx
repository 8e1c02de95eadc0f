import type { JSX } from "preact";
import type { AgentComparison } from "../../../src/guard/client/slice-api.js";
import { wordComparison } from "../../../src/traces/reports/comparison-wording.js";
import type { Tone } from "../../ui/badge.js";
import type { IconName } from "../../ui/icon.js";
import { Card } from "../../ui/page.js";
import { Callout } from "../../ui/states.js";
import { Text } from "../../ui/text.js";
import { MeasureChart } from "./measure-chart.js";

const LOOKS: Record<AgentComparison["verdict"], { tone: Tone; icon: IconName }> = {
  worse: { tone: "bad", icon: "warning" },
  better: { tone: "good", icon: "check-circle" },
  noClearChange: { tone: "neutral", icon: "info" },
  tooFewRuns: { tone: "neutral", icon: "help" },
};

export function ComparisonResult({ comparison }: { comparison: AgentComparison }): JSX.Element {
  const { verdict, runs, measures, truncated } = comparison;
  const { headline, explanation, note, tables } = wordComparison(comparison);
  const [[, ...measureRows] = [], ...parts] = tables;
  const cut = (["before", "after"] as const).filter((side) => truncated[side]).join(" and ");
  const hasBothSides = runs.before > 0 && runs.after > 0;
  return (
    <>
      <Callout {...LOOKS[verdict]}>
        <strong>{headline}.</strong> <Text>{explanation}</Text>
      </Callout>
      {hasBothSides && (
        <div class="compare-charts">
          {measures.map((measure, index) => (
            <MeasureChart key={measure.id} measure={measure} cells={measureRows[index] ?? []} />
          ))}
        </div>
      )}
      <p class="muted compare-note" hidden={!hasBothSides}>
        {note}
        {cut && ` Only the latest runs ${cut} were taken.`}
      </p>
      <div class="compare-parts">{hasBothSides && parts.map((rows) => <Part key={rows[0]?.[0]} rows={rows} />)}</div>
    </>
  );
}

/** A table of what accounts for the difference. Its first row is its head. */
function Part({ rows: [first = [], ...rows] }: { rows: string[][] }): JSX.Element {
  const [title, ...head] = first;
  return (
    <Card flush>
      <table class="table numeric" aria-label={title}>
        <thead>
          <tr>
            {[title, ...head].map((label) => (
              <th key={label}>{label}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name = "", ...cells]) => (
            <tr key={name}>
              <th scope="row" class="wrap">
                <Text>{name}</Text>
              </th>
              {cells.map((cell, index) => (
                <td key={head[index]}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
