import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { AgentConfig } from "../../../src/guard/client/orchestration-client.js";
import { announceChange } from "../../data/live.js";
import { api, useSession } from "../../data/session.js";
import { useData } from "../../data/use-data.js";
import { useRoute } from "../../routing/navigation.js";
import { SearchField } from "../../ui/filters.js";
import { Card } from "../../ui/page.js";
import { EmptyState, LoadingState } from "../../ui/states.js";
import { counted } from "../../ui/wording.js";
import type { AgentState } from "../agent-state.js";
import { useAction } from "../write-button.js";
import { ChangesCard } from "./changes-card.js";
import { changeOf, type Draft, editsOf } from "./draft.js";
import type { Form } from "./form.js";
import { GroupRow } from "./group-row.js";
import { detectorGroup, type Group, SHARED_GROUPS } from "./groups.js";
import { OverridesCard } from "./overrides-card.js";
import { usePreview } from "./use-preview.js";
import "./thresholds.css";

/** By agent. A draft outlasts a look at the runs that its preview names. */
const drafts = new Map<string, Draft>();

export function ThresholdsTab({ state }: { state: AgentState }): JSX.Element {
  const { name: agent, detectors, settings } = state;
  const [draft, setDraft] = useState(drafts.get(agent) ?? {});
  drafts.set(agent, draft);
  // The answer to a save holds until the agent is loaded again.
  const [saved, setSaved] = useState<{ config: AgentConfig; over: AgentConfig }>();
  const config = saved?.over === state.config ? saved.config : state.config;
  const onAnomaly = draft["health.onAnomaly"] ?? settings.health.onAnomaly;
  const groups = useMemo(() => detectors.map((detector) => detectorGroup(detector, onAnomaly)), [detectors, onAnomaly]);
  const fields = [...groups, ...SHARED_GROUPS].flatMap((group) => group.fields);
  const edits = editsOf(draft, fields, config);
  const preview = usePreview(agent, edits, config.overrides);
  const action = useAction();
  const form: Form = {
    config,
    draft,
    edits,
    mistakes: preview.mistakes,
    isReadOnly: !useSession().canWrite,
    edit: (path, text) => setDraft(({ [path]: _, ...rest }) => (text === undefined ? rest : { ...rest, [path]: text })),
  };
  const write = (send: () => Promise<AgentConfig>, done: string): Promise<void> =>
    action.run(async () => {
      setSaved({ config: await send(), over: state.config });
      // What was typed meanwhile stays.
      setDraft((latest) => (latest === draft ? {} : latest));
      announceChange([agent]);
      return done;
    });

  return (
    <div class="thresholds">
      <Groups state={state} groups={groups} form={form} />
      <div class="thresholds-side stack">
        <ChangesCard
          form={form}
          fields={fields}
          preview={preview}
          isSaving={action.isBusy}
          onSave={() =>
            write(() => api().updateConfig(agent, changeOf(edits)), `Saved ${counted(edits.size, "change")}`)
          }
          onDiscard={() => setDraft({})}
        />
        <OverridesCard
          overrides={config.overrides}
          fields={fields}
          onReset={() => write(() => api().resetConfig(agent), "Back to the config file")}
        />
      </div>
    </div>
  );
}

function Groups({
  state: { name: agent, incidents },
  groups,
  form,
}: {
  state: AgentState;
  groups: Group[];
  form: Form;
}): JSX.Element {
  const [search, setSearch] = useState("");
  const asked = useRoute().query.get("open");
  // Not live, so that no detector moves while someone types in it.
  const stats = useData(["stats", agent], () => api().getStats({ agent }));
  const counts = new Map(Object.entries(stats.value?.byType ?? {}).map(([type, { count }]) => [type, count]));
  const words = search.trim().toLowerCase();
  const fits = ({ id, title, summary, fields }: Group): boolean =>
    [id, title, summary, ...fields.flatMap(({ label, path }) => [label, path])].some((text) =>
      text.toLowerCase().includes(words),
    );
  const findings = ({ id }: Group): number => counts.get(id) ?? 0;
  const sections = Object.entries({
    "Detectors that have fired for this agent": groups
      .filter(findings)
      .sort((one, other) => findings(other) - findings(one)),
    [counts.size > 0 ? "Other detectors" : "Detectors"]: groups.filter((group) => !findings(group)),
    "For all detectors": SHARED_GROUPS,
  })
    .map(([title, all]) => ({ title, found: all.filter(fits) }))
    .filter(({ found }) => found.length > 0);
  return (
    <div class="stack">
      <div class="filter-bar">
        <SearchField label="Find a detector or setting" value={search} onInput={setSearch} />
      </div>
      {stats.isLoading ? (
        <LoadingState rows={8} />
      ) : (
        sections.map(({ title, found }) => (
          <Card key={title} title={title} flush>
            {found.map((group) => (
              <GroupRow
                key={group.id}
                group={group}
                form={form}
                findings={findings(group)}
                isAsked={group.id === asked}
                startsOpen={group.id === (asked ?? incidents[0]?.types[0])}
              />
            ))}
          </Card>
        ))
      )}
      {sections.length === 0 && (
        <Card flush>
          <EmptyState icon="search" title="No setting matches" />
        </Card>
      )}
    </div>
  );
}
