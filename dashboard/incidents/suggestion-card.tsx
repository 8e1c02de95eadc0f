import type { JSX } from "preact";
import type { Incident } from "../../src/core/engine/incidents/incident.js";
import type { JsonObject } from "../../src/core/events/json.js";
import { leavesOf } from "../agent/thresholds/draft.js";
import { PreviewResult } from "../agent/thresholds/preview-result.js";
import { useAction, WriteButton } from "../agent/write-button.js";
import { announceChange } from "../data/live.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { agentHref } from "../routing/route.js";
import { Card } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { Sentence, Text } from "../ui/text.js";

/** The config change that would have avoided a false alarm. It is worked out anew when the `overrides` change. */
export function SuggestionCard(props: { incident: Incident; overrides: JsonObject }): JSX.Element {
  const { id, agent } = props.incident;
  const data = useData(["suggestion", id, props.overrides], () => api().getIncidentSuggestion(id));
  const { isBusy, run } = useAction();
  const apply = (change: JsonObject): Promise<void> =>
    run(async () => {
      await api().updateConfig(agent, change);
      announceChange([agent]);
      return `Changed the config of ${agent}`;
    });
  const thresholds = <a href={agentHref(agent, { tab: "thresholds" })}>All thresholds</a>;
  return (
    <Card title="To avoid this false alarm" actions={thresholds} flush>
      <Loaded data={data} rows={3}>
        {({ reason, change, preview }) => (
          <>
            <section class="preview changes-body" aria-label="Suggestion">
              <p>
                <Sentence>{reason}</Sentence>
              </p>
              {leavesOf(change).map(([path, value]) => (
                <code key={path}>
                  <Text>{`${path}: ${JSON.stringify(value)}`}</Text>
                </code>
              ))}
              {preview && <PreviewResult preview={preview} />}
            </section>
            {change && (
              <div class="changes-actions">
                <WriteButton variant="primary" busy={isBusy} onClick={() => apply(change)}>
                  Apply the change
                </WriteButton>
              </div>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
