import type { JSX } from "preact";
import type { HealthSettings } from "../../src/core/config/settings.js";
import type { Attribution, Incident } from "../../src/core/engine/incidents/incident.js";
import { formatDuration } from "../../src/core/events/duration.js";
import { describeWaste } from "../../src/core/events/waste.js";
import type { DetectorInfo } from "../../src/guard/client/api.js";
import { Card } from "../ui/page.js";
import { Callout } from "../ui/states.js";
import { Text } from "../ui/text.js";
import { Time } from "../ui/time.js";
import { counted, formatCount, labelOf } from "../ui/wording.js";
import { INCIDENT_LOOKS, wordStanding } from "./incident-looks.js";

const LIST = new Intl.ListFormat("en");

/** Who has done what, how it will end, and how far it has spread. */
export function IncidentSummary({
  incident,
  health,
  detectors,
}: {
  incident: Incident;
  health: HealthSettings;
  detectors: DetectorInfo[];
}): JSX.Element {
  const { acknowledged, resolved, firstSeen, lastSeen, runs, sessions, tokens, alarms, relapses } = incident;
  const wasted = describeWaste(incident.waste);
  const figures = Object.entries({
    "First seen": <Time value={firstSeen} />,
    "Last seen": <Time value={lastSeen} />,
    Runs: formatCount(runs),
    Sessions: formatCount(sessions),
    Tokens: tokens > 0 ? formatCount(tokens) : "Unknown",
    Alarms: formatCount(alarms),
    Relapses: formatCount(relapses),
  });
  return (
    <>
      {resolved && (
        <Callout {...INCIDENT_LOOKS.resolved}>
          <Act what={wordStanding(incident)} {...resolved} />
        </Callout>
      )}
      {acknowledged && (
        <Callout {...INCIDENT_LOOKS.acknowledged}>
          <Act what={wordStanding({ state: "acknowledged", acknowledged })} {...acknowledged} />
        </Callout>
      )}
      <Card>
        <dl class="incident-figures numeric">
          {figures.map(([label, value]) => (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ))}
        </dl>
        {wasted && <p class="incident-recovery">Wasted: {wasted}.</p>}
        {!resolved && <p class="incident-recovery muted">{wordRecovery(incident, health, detectors)}</p>}
      </Card>
    </>
  );
}

function Act({ what, note, time }: Attribution & { what: string; time?: string }): JSX.Element {
  return (
    <>
      <strong>
        <Text>{what}</Text>
      </strong>{" "}
      {time && <Time value={time} />}
      {note && [": ", <Text key="note">{note}</Text>]}
    </>
  );
}

function wordRecovery(
  { isHarm, types, cleanRuns, relapses }: Incident,
  health: HealthSettings,
  detectors: DetectorInfo[],
): string {
  const { recoveryRuns, recoveryTime, harmLasts } = health;
  if (isHarm && harmLasts > 0) {
    return `Harm was done, which clean runs do not undo. It stays until someone resolves it, or until it has not shown for ${formatDuration(harmLasts)}.`;
  }
  const lasting = detectors
    .filter(({ id, isRate }) => isRate && types.includes(id))
    .map(({ id }) => labelOf(id).toLowerCase());
  const end = lasting.length > 0 && `an end to the ${LIST.format(lasting)}`;
  const proof = [
    `${counted(recoveryRuns, "clean run")} (${formatCount(cleanRuns)} so far)`,
    recoveryTime > 0 && `${formatDuration(recoveryTime)} without its trouble`,
  ];
  const all = (...needs: (string | false)[]): string => LIST.format(needs.filter((need) => need !== false));
  if (lasting.length < types.length) return `To recover, it needs ${all(...proof, end)}.`;
  const flapping = relapses > 0 ? ` If it came back soon after a recovery, it needs ${all(...proof)}.` : "";
  return `To recover, it needs ${all("a clean run", end)}.${flapping}`;
}
