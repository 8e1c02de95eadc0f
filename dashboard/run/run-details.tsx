import type { JSX } from "preact";
import { formatTag } from "../../src/core/events/slice-filter.js";
import { agentHref, type Query, runHref } from "../routing/route.js";
import { Sentence, Text } from "../ui/text.js";
import { counted, labelOf } from "../ui/wording.js";
import type { Step } from "./outline.js";
import { Fields, Payload } from "./payload.js";
import type { RunSummary } from "./run-loader.js";

/** What a run was asked and what it answered, for when no step is selected. */
export function RunDetails({ run, steps }: { run: RunSummary; steps: readonly Step[] }): JSX.Element {
  const events = steps.map(({ main }) => main.event);
  const start = events.find(({ type }) => type === "run_start");
  const request = start?.input ?? events.find(({ type }) => type === "user_message")?.text;
  const parent = run.parent !== undefined && (
    <a href={runHref(run.parentAgent ?? run.agent, run.parent, { subagent: run.run })}>
      <Text>{run.parent}</Text>
    </a>
  );
  const tags = Object.entries(run.tags ?? {}).map(([name, value]) => formatTag(name, value));
  const runsWith = (filter: Query, text: string): JSX.Element => (
    <a key={text} href={agentHref(run.agent, { tab: "runs", ...filter })}>
      <Text>{text}</Text>
    </a>
  );
  const models = new Set(steps.flatMap(({ lead, main }) => (lead ?? main).event.model ?? []));
  return (
    <>
      <Payload label="Request" value={request} isProse />
      <Payload label="Trigger" value={start?.trigger} />
      <Payload label={run.paused ? "Why it ended" : "Error"} value={run.error} />
      <Payload label="Reply" value={events.find(({ type }) => type === "run_end")?.reply} isProse />
      <Fields
        fields={[
          ["Started by", parent || undefined],
          ...(["version", "environment", "user"] as const).map(
            (field) => [labelOf(field), run[field] && runsWith({ [field]: run[field] }, run[field])] as const,
          ),
          [
            "Tags",
            tags.length > 0 ? <span class="cluster">{tags.map((tag) => runsWith({ tag }, tag))}</span> : undefined,
          ],
          ["Model", models.size > 0 ? <Text>{[...models].join(", ")}</Text> : undefined],
        ]}
      />
      {run.notChecked.length > 0 && (
        <details class="run-more">
          <summary>{counted(run.notChecked.length, "detector")} lacked the data to check this run</summary>
          <Fields
            fields={run.notChecked.map(({ type, reason }) => [labelOf(type), <Sentence key={type}>{reason}</Sentence>])}
          />
        </details>
      )}
    </>
  );
}
