import type { Settings } from "../../src/core/config/settings.js";
import type { Scorecard } from "../../src/core/engine/agent/scorecard.js";
import { SEVERITY_RANK } from "../../src/core/events/finding.js";
import type { AgentProgress, DetectorInfo, ProcessInfo } from "../../src/guard/client/api.js";
import type { IncidentInfo } from "../../src/guard/client/incident-api.js";
import type { AgentConfig } from "../../src/guard/client/orchestration-client.js";
import { api } from "../data/session.js";
import { UNRESOLVED } from "../incidents/incident-looks.js";

/** How an agent stands now: all that the header and the overview need. */
export interface AgentState {
  name: string;
  process: ProcessInfo;
  scorecard: Scorecard;
  progress: AgentProgress;
  /** The unresolved ones, worst first and then newest first. */
  incidents: IncidentInfo[];
  config: AgentConfig;
  /** `config.settings`, as far as the server shows them. */
  settings: Omit<Settings, "server" | "notifications">;
  /** Notifications with a dead letter, up to `MAX_COUNTED`. */
  undelivered: number;
  detectors: DetectorInfo[];
}

export const MAX_COUNTED = 100;
/** More than the engine keeps unresolved for one agent. */
const MAX_INCIDENTS = 1000;

export async function loadAgent(name: string, previous: AgentState | undefined): Promise<AgentState> {
  const client = api();
  const [process, scorecard, progress, unresolved, config, dead, { detectors }] = await Promise.all([
    client.getProcess(name),
    client.getScorecard(name),
    client.getProgress(name),
    client.listIncidents({ agent: name, state: UNRESOLVED, limit: MAX_INCIDENTS }),
    client.getConfig(name),
    client.listNotifications({ agent: name, status: "dead", limit: MAX_COUNTED }),
    previous ?? client.listDetectors(),
  ]);
  const incidents = unresolved.items.sort((one, other) => SEVERITY_RANK[other.severity] - SEVERITY_RANK[one.severity]);
  const settings = config.settings as unknown as Settings;
  return { name, process, scorecard, progress, incidents, config, settings, undelivered: dead.items.length, detectors };
}
