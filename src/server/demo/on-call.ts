import type { Attribution, IncidentAct } from "../../core/engine/incidents/incident.js";
import type { Fleet } from "../fleet/fleet.js";
import { actOnIncident } from "../fleet/incidents/incident-acts.js";
import { digestWriter } from "./agents/digest-writer.js";
import { invoiceSync } from "./agents/invoice-sync.js";
import { releaseBot } from "./agents/release-bot.js";

const by = "Mara";

/** What the shop's engineer on call did before the demo starts, oldest first. */
export const ON_CALL: { minutesAgo: number; act(fleet: Fleet): Promise<unknown> }[] = [
  {
    minutesAgo: 95,
    act: (fleet) => actOnAll(fleet, releaseBot.name, "resolve", { by, note: "I took the release back." }),
  },
  {
    minutesAgo: 12,
    act: (fleet) => actOnAll(fleet, invoiceSync.name, "acknowledge", { by, note: "I am renewing the ledger's token." }),
  },
  {
    minutesAgo: 8,
    act: (fleet) =>
      fleet.silences.create({ agent: digestWriter.name, for: "8h", by, reason: "Its new prompt is being reverted." }),
  },
];

async function actOnAll(fleet: Fleet, agent: string, act: IncidentAct, attribution: Attribution): Promise<void> {
  const unresolved = (await fleet.store.getAgent(agent))?.reading.incidents ?? [];
  for (const { id } of unresolved) await actOnIncident(fleet, act, id, attribution);
}
