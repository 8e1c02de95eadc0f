import type { Attribution, Incident, IncidentAct } from "../../../core/engine/incidents/incident.js";
import { formatTime, parseTime } from "../../../core/events/time.js";
import type { FalseAlarmLabel } from "../../../guard/client/incident-api.js";
import { acrossPages } from "../../store/bounded-reads.js";
import type { StoreTransaction } from "../../store/store.js";
import type { Fleet } from "../fleet.js";
import { FleetError, noSuchIncident } from "../fleet-error.js";
import { wholeIncident } from "./stored-incidents.js";

/** One mark labels the runs of so many of the latest alarms. */
const MAX_LABELLED_ALARMS = 5000;
const MAX_LABELS_PER_AGENT = 10_000;

/** Doing the same twice changes nothing, and neither does resolving an incident that is resolved. */
export async function actOnIncident(
  fleet: Fleet,
  act: IncidentAct,
  id: string,
  attribution: Attribution,
): Promise<void> {
  const name = (await fleet.store.getIncident(id))?.incident.agent;
  if (name === undefined) throw noSuchIncident(id);
  await fleet.edit(name, [], async (agent, transaction) => {
    const [row] = await transaction.getIncidents(name, [id]);
    if (row === undefined) throw noSuchIncident(id);
    const { incident } = row;
    if (act === "acknowledge" && incident.state === "resolved") {
      throw new FleetError("conflict", `The incident "${id}" is resolved, so it cannot be acknowledged.`);
    }
    if (isDone(act, incident)) return;
    const now = fleet.now();
    agent.changes.journal("incident", { action: act, incident: id, title: incident.title, ...attribution });
    agent.command({ command: act, time: now, incident: id, ...attribution });
    if (act !== "falseAlarm") return;
    const mark = { ...attribution, time: formatTime(now) };
    const isForgotten = !agent.engine.view.incidents().some((each) => each.id === id);
    if (isForgotten) agent.changes.incidents.add({ ...incident, state: "resolved", resolved: { ...mark, how: act } });
    const labels = await labelsOf(transaction, wholeIncident(row), mark);
    await transaction.saveLabels(name, labels, now, MAX_LABELS_PER_AGENT);
  });
}

function isDone(act: IncidentAct, { state, resolved }: Incident): boolean {
  return act === "falseAlarm" ? resolved?.how === act : state === (act === "resolve" ? "resolved" : "acknowledged");
}

/** One for each run since the incident last opened. The examples stand in for findings that retention has deleted. */
async function labelsOf(
  transaction: StoreTransaction,
  { id: incident, agent, relapses, openedAt, examples }: Incident,
  mark: Pick<FalseAlarmLabel, "by" | "note" | "time">,
): Promise<FalseAlarmLabel[]> {
  const since = relapses > 0 ? parseTime(openedAt) : undefined;
  const items: { run?: string; type: string }[] = [];
  const alarms = acrossPages(MAX_LABELLED_ALARMS, (page) =>
    transaction.listFindings({ agent, incident, since, ...page }),
  );
  for await (const { run, type } of alarms) items.push({ run, type });
  const labels = new Map<string, FalseAlarmLabel>();
  for (const { run, type } of [...items.reverse(), ...examples]) {
    if (run === undefined) continue;
    const types = [...new Set(labels.get(run)?.types).add(type)];
    labels.set(run, { agent, run, outcome: "success", incident, types, ...mark });
  }
  return [...labels.values()];
}
