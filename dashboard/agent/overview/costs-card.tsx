import type { JSX } from "preact";
import { Card } from "../../ui/page.js";
import { SCORE_LABELS } from "../../ui/wording.js";
import type { AgentState } from "../agent-state.js";
import { signalCosts } from "./signal-costs.js";
import { SIGNAL_LABELS, wordSignal } from "./signal-wording.js";

/** The cost that fills a bar, unless one is higher: alone, it makes an agent degraded. */
const FULL_BAR = 0.2;

export function CostsCard({ state }: { state: AgentState }): JSX.Element {
  const costs = signalCosts(state.scorecard.signals, state.settings.healthScorecard);
  const full = Math.max(FULL_BAR, costs[0]?.cost ?? 0);
  return (
    <Card title="What each signal takes off health">
      <ul class="signal-costs">
        {costs.map(({ signal, score, cost }) => (
          <li key={signal} class={cost ? "signal-costly" : undefined}>
            <span>
              <b>{SIGNAL_LABELS[signal]}</b> <span class="faint">{SCORE_LABELS[score]}</span>
            </span>
            <span class="signal-cost numeric">{formatCost(cost)}</span>
            <span class="row-detail">{wordSignal(signal, state)}</span>
            {cost !== null && (
              <span class={`signal-bar signal-${score}`}>
                {cost > 0 && <span style={{ width: `${(cost / full) * 100}%` }} />}
              </span>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}

function formatCost(cost: number | null): string {
  if (cost === null) return "Not measured";
  if (cost === 0) return "0";
  return cost < 0.005 ? "<0.01" : `−${cost.toFixed(2)}`;
}
