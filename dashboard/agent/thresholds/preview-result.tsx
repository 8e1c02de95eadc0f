import type { JSX } from "preact";
import type { Finding } from "../../../src/core/events/finding.js";
import type { ConfigPreview, PreviewTally } from "../../../src/guard/client/api.js";
import { findingHref, runHref } from "../../routing/route.js";
import { SeverityBadge } from "../../ui/badge.js";
import { Sentence, Text } from "../../ui/text.js";
import { counted, formatCount, labelOf } from "../../ui/wording.js";

const FIGURES: [label: string, of: (tally: PreviewTally) => number][] = [
  ["Runs with an alarm", ({ alarmedRuns }) => alarmedRuns],
  ["Findings", ({ stats }) => stats.total],
  ["Runs nudged", ({ verdicts }) => verdicts.nudge],
  ["Runs blocked", ({ verdicts }) => verdicts.block],
  ["Runs stopped", ({ verdicts }) => verdicts.stop],
];
/** The server lists no more. */
const MAX_LISTED = 100;

export function PreviewResult({ preview }: { preview: ConfigPreview }): JSX.Element {
  const { runs, current, proposed, added, removed, truncated } = preview;
  if (runs === 0) return <p role="status">There are no stored runs to try this on.</p>;
  const figures = FIGURES.map(([label, of]) => ({ label, now: of(current), next: of(proposed) })).filter(
    ({ now, next }, index) => index < 2 || now + next > 0,
  );
  const isSame = added.length + removed.length === 0 && figures.every(({ now, next }) => now === next);
  return (
    <>
      <p role="status">
        <b>{isSame ? "No difference" : "What it would have done"}</b> in the last {counted(runs, "run")}
        {truncated && ", as far back as a preview reaches"}
      </p>
      <table class="preview-figures numeric">
        <thead>
          <tr>
            <td />
            <th>Now</th>
            <th>With the change</th>
          </tr>
        </thead>
        <tbody>
          {figures.map(({ label, now, next }) => (
            <tr key={label}>
              <th scope="row">{label}</th>
              <td>{formatCount(now)}</td>
              <td>
                {next !== now && (
                  <span class="preview-delta">{`${next > now ? "+" : "−"}${formatCount(Math.abs(next - now))}`} </span>
                )}
                {next === now ? formatCount(next) : <b>{formatCount(next)}</b>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Findings title="No longer found" findings={removed} hrefOf={findingHref} />
      {/* These exist only in the replay, so the run cannot mark them. */}
      <Findings
        title="Newly found"
        findings={added}
        hrefOf={({ agent, run = "", step }) => runHref(agent, run, { step })}
      />
    </>
  );
}

function Findings({
  title,
  findings,
  hrefOf,
}: {
  title: string;
  findings: Finding[];
  hrefOf(finding: Finding): string;
}): JSX.Element | null {
  if (findings.length === 0) return null;
  return (
    <div class="preview-findings">
      <h3>
        {title}{" "}
        <span class="faint">{findings.length === MAX_LISTED ? `the newest ${MAX_LISTED}` : findings.length}</span>
      </h3>
      <ul aria-label={title}>
        {findings.toReversed().map((finding) => (
          <li key={finding.id}>
            <a href={hrefOf(finding)}>
              <span class="preview-finding">
                <b>{labelOf(finding.type)}</b>
                <Text truncate>{`${finding.run}, step ${finding.step}`}</Text>
                <SeverityBadge severity={finding.severity} />
              </span>
              <Sentence truncate>{finding.description}</Sentence>
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}
