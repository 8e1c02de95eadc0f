import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { parseDuration } from "../../../src/core/events/duration.js";
import { api } from "../../data/session.js";
import { useData } from "../../data/use-data.js";
import { setQuery, useRoute } from "../../routing/navigation.js";
import { Chart } from "../../ui/chart.js";
import { Card } from "../../ui/page.js";
import { Score } from "../../ui/score.js";
import { Segmented } from "../../ui/segmented.js";
import { Loaded } from "../../ui/states.js";
import { counted, formatScore, SCORE_LABELS } from "../../ui/wording.js";
import type { AgentState } from "../agent-state.js";
import { fetchScores, PLOTTED, type ScorePoints, scoreColumns } from "./score-series.js";

const RANGES = ["1h", "6h", "24h", "7d", "30d"];
const COLORS = {
  composite: "--series-1",
  reliability: "--series-2",
  efficiency: "--series-3",
  memoryHygiene: "--series-4",
};

const millisecondsIn = (range: string): number => (parseDuration(range) ?? 0) * 1000;

export function ScoresCard({ state }: { state: AgentState }): JSX.Element {
  const { name: agent, scorecard, process } = state;
  const { query } = useRoute();
  // A young agent's line would be a sliver of a day.
  const usual = useMemo(
    () => ["1h", "6h"].find((range) => Date.now() - Date.parse(process.created_at) < millisecondsIn(range)) ?? "24h",
    [],
  );
  const range = RANGES.find((each) => each === query.get("range")) ?? usual;
  const history = useData<ScorePoints>(
    ["scores", agent, range],
    (known) => fetchScores(api(), agent, Date.now() - millisecondsIn(range), known),
    {
      live: { agent },
      restMs: 5000,
      keepPrevious: true,
    },
  );
  const ranges = (
    <Segmented
      label="Time"
      options={RANGES.map((value) => ({ value, label: value }))}
      value={range}
      onChange={(range) => setQuery({ range })}
    />
  );
  return (
    <Card title="Scores" actions={ranges}>
      <div class="stack">
        <dl class="score-tiles">
          {PLOTTED.map((score) => (
            <div key={score}>
              <dt>
                <i style={{ background: `var(${COLORS[score]})` }} />
                {SCORE_LABELS[score]}
              </dt>
              <dd>
                <Score value={scorecard.scores[score]} large />
              </dd>
            </div>
          ))}
        </dl>
        <Loaded data={history} rows={5}>
          {(known) => <ScoreChart known={known} state={state} range={range} />}
        </Loaded>
      </div>
    </Card>
  );
}

function ScoreChart({
  known,
  state: { scorecard },
  range,
}: {
  known: ScorePoints;
  state: AgentState;
  range: string;
}): JSX.Element {
  const now = Date.now();
  const since = now - millisecondsIn(range);
  const [times = [], ...columns] = scoreColumns(known.points, scorecard.scores, since, now);
  const series = PLOTTED.map((score, index) => ({
    label: SCORE_LABELS[score],
    color: COLORS[score],
    values: columns[index] ?? [],
    ...(score === "composite" ? { width: 2.5, filled: true } : { width: 1.25, dashed: score === "memoryHygiene" }),
  }));
  const health = columns[0] ?? [];
  const label = `Scores over the last ${range}. Health went from ${formatScore(health[0] ?? 0)} to ${formatScore(scorecard.scores.composite)}.`;
  return (
    <div>
      <Chart
        label={label}
        kind="steps"
        times={times}
        series={series}
        range={[since, now]}
        max={1}
        height={200}
        format={formatScore}
        legend={false}
      />
      {known.isCut && <p class="row-detail">Only the newest {counted(known.points.length, "change")} are drawn.</p>}
    </div>
  );
}
