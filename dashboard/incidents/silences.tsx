import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { fitsPattern } from "../../src/core/config/name-pattern.js";
import { endOf, type Silence } from "../../src/core/engine/incidents/silences.js";
import { useAction, WriteButton } from "../agent/write-button.js";
import { readStored } from "../data/browser-storage.js";
import { announceChange } from "../data/live.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { ActionRow } from "../ui/action-list.js";
import { Badge } from "../ui/badge.js";
import { Card } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { Text } from "../ui/text.js";
import { formatExact } from "../ui/time.js";
import { wordScope } from "./silence-button.js";

/** A longer delay would make `setTimeout` fire at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** The silences in force, or those of them that fit an agent. Without any, it shows nothing. */
export function Silences({ agent }: { agent?: string }): JSX.Element | null {
  const data = useData(["silences"], async () => (await api().listSilences()).items, { live: true });
  const fitting = data.value?.filter((each) => agent === undefined || fitsPattern(each.agent ?? "*", agent)) ?? [];
  if (fitting.length === 0 && !data.error) return null;
  return (
    <Card title="Silences in force" flush>
      <Loaded data={data}>
        {() => (
          <ul class="action-list" aria-label="Silences">
            {fitting.map((silence) => (
              <SilenceRow key={silence.id} silence={silence} />
            ))}
          </ul>
        )}
      </Loaded>
    </Card>
  );
}

function SilenceRow({ silence }: { silence: Silence }): JSX.Element {
  const { id, reason, by } = silence;
  const { isBusy, run } = useAction();
  const until = endOf(silence);
  // The stream does not tell when a silence runs out.
  useEffect(() => {
    const timer = setTimeout(() => announceChange("all"), Math.min(until - Date.now() + 1000, MAX_DELAY_MS));
    return () => clearTimeout(timer);
  }, [until]);
  const end = (): Promise<void> =>
    run(async () => {
      await api().endSilence(id, { by: readStored("localStorage", "name") });
      announceChange("all");
      return "Ended the silence";
    });
  return (
    <ActionRow
      badge={<Badge icon="bell-off">Silenced</Badge>}
      title={<Text>{wordScope(silence).replace(/^./, (first) => first.toUpperCase())}</Text>}
      where={`until ${formatExact(until)}`}
      actions={
        <WriteButton busy={isBusy} onClick={end}>
          End silence
        </WriteButton>
      }
    >
      <p class="agent-detail">
        <Text>{by ? `${by}: ${reason}` : reason}</Text>
      </p>
    </ActionRow>
  );
}
