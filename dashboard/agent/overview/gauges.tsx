import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { formatDuration } from "../../../src/core/events/duration.js";
import { counted, formatCount } from "../../ui/wording.js";
import type { AgentState } from "../agent-state.js";
import { formatCompact, formatShare } from "../figures.js";

const TICK_MS = 1000;

/** Whether the agent is getting anywhere. */
export function Gauges({ state: { progress, scorecard, settings, incidents } }: { state: AgentState }): JSX.Element {
  const { testFailureStreak, everGreen, secondsSinceLastGreen, toolErrorRate } = progress;
  const { tokenSpend, tokenBudget, runs, toolCallRatio } = scorecard.signals;
  const waited = useSecondsSince(progress);
  const isOpen = (type: string): boolean => incidents.some(({ types }) => types.includes(type));
  const hasChecks = everGreen || testFailureStreak > 0;
  const hasCalls = toolErrorRate > 0 || toolCallRatio !== null;
  const never = hasChecks ? "Never" : undefined;
  return (
    <section class="card" aria-label="Progress">
      <dl class="gauges">
        <Gauge
          label="Test failure streak"
          value={hasChecks ? formatCount(testFailureStreak) : undefined}
          isAlarming={isOpen("test_thrashing")}
        >
          {hasChecks ? "Red test runs without fewer failures" : "No test run was seen"}
        </Gauge>
        <Gauge
          label="Time since green"
          value={everGreen ? formatDuration(Math.round(secondsSinceLastGreen + waited)) : never}
        >
          {everGreen ? "Since a test, lint or type check passed" : "No check has passed yet"}
        </Gauge>
        <Gauge
          label="Tool error rate"
          value={hasCalls ? formatShare(toolErrorRate) : undefined}
          isAlarming={isOpen("tool_error_rate")}
        >
          {hasCalls
            ? `Of up to ${counted(settings.metrics.errorRateWindow, "recent call")}`
            : "No tool call in a finished run"}
        </Gauge>
        <Gauge
          label="Tokens"
          value={tokenSpend === null ? undefined : formatCompact(tokenSpend)}
          isAlarming={(tokenSpend ?? 0) > (tokenBudget ?? Number.POSITIVE_INFINITY)}
        >
          {tokenSpend === null
            ? "None were reported"
            : `In the last ${runs === 1 ? "run" : counted(runs, "run")}${tokenBudget === null ? "" : `, of ${formatCompact(tokenBudget)} budgeted`}`}
        </Gauge>
      </dl>
    </section>
  );
}

function Gauge({
  label,
  value,
  isAlarming,
  children,
}: {
  label: string;
  value?: string;
  isAlarming?: boolean;
  children: string;
}): JSX.Element {
  return (
    <div>
      <dt>{label}</dt>
      <dd class={`gauge-value numeric${isAlarming ? " gauge-alarming" : ""}`}>
        {value ?? <span class="faint">–</span>}
      </dd>
      <dd class="row-detail">{children}</dd>
    </div>
  );
}

/** A silent agent is not loaded again, yet its time since green goes on. */
function useSecondsSince(answer: object): number {
  const loadedAt = useMemo(Date.now, [answer]);
  const [now, setNow] = useState(loadedAt);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), TICK_MS);
    return () => clearInterval(timer);
  }, []);
  return Math.max(0, now - loadedAt) / 1000;
}
