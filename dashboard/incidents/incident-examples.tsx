import type { JSX } from "preact";
import type { Incident, IncidentExample } from "../../src/core/engine/incidents/incident.js";
import { findingHref } from "../routing/route.js";
import { ActionRow, RowLink } from "../ui/action-list.js";
import { SeverityBadge } from "../ui/badge.js";
import { Card } from "../ui/page.js";
import { Sentence, Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { formatCount, labelOf } from "../ui/wording.js";

export function IncidentExamples({ incident: { agent, examples } }: { incident: Incident }): JSX.Element | null {
  if (examples.length === 0) return null;
  return (
    <Card title="Examples" flush>
      <ul class="action-list" aria-label="Examples">
        {examples.map((example) => {
          const { id, type, severity, description, run, time } = example;
          const where = [
            time && <Time key="time" value={time} />,
            time && run && " · ",
            run && (
              <Text key="run" truncate>
                {run}
              </Text>
            ),
          ];
          return (
            <ActionRow
              key={id}
              badge={<SeverityBadge severity={severity} />}
              title={labelOf(type)}
              where={where}
              actions={<StepLink agent={agent} example={example} />}
            >
              <p>
                <Sentence>{description}</Sentence>
              </p>
            </ActionRow>
          );
        })}
      </ul>
    </Card>
  );
}

export function StepLink({ agent, example }: { agent: string; example: IncidentExample }): JSX.Element | null {
  if (example.run === undefined) return null;
  return (
    <RowLink href={findingHref({ ...example, agent })}>
      {example.step === undefined ? "Go to the run" : `Go to step ${formatCount(example.step)}`}
    </RowLink>
  );
}
