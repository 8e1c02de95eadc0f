import type { AgentReading } from "../../core/engine/view.js";
import type { ProcessState } from "../../guard/client/api.js";

/** The label of all agents, and of all tools, beyond a cap. */
const OTHER = "other";
const LONE_SURROGATE = /\p{Cs}/gu;

export interface Caps {
  maxAgents: number;
  /** For each agent. */
  maxTools: number;
}

/** A supervised process has more states than its engine knows of. */
export type MeasuredAgent = Omit<AgentReading, "state" | "openAnomalies"> & {
  isSteerable: boolean;
  state: ProcessState;
  openAnomalies: { length: number };
};

/** An agent, and the labels that its series go by. */
export interface LabelledAgent {
  reading: MeasuredAgent;
  label: string;
  /** False beyond the cap, and for a second agent of the same label: gauges cannot be added up. */
  hasGauges: boolean;
  toolLabel(tool: string): string;
}

/**
 * The first agents, and each one's first tools, keep their names. As readings come oldest first and tools in the order
 * of their first result, nothing ever moves out of `other`, so no counter falls and all replicas choose alike.
 */
export function labelAgents(readings: readonly MeasuredAgent[], { maxAgents, maxTools }: Caps): LabelledAgent[] {
  const named = new Set<string>();
  return readings.map((reading) => {
    const label = wellFormed(reading.agent);
    const isNew = !named.has(label);
    // The tools of any number of agents would be any number of labels.
    if (isNew && named.size >= maxAgents) return { reading, label: OTHER, hasGauges: false, toolLabel: () => OTHER };
    named.add(label);
    return { reading, label, hasGauges: isNew, toolLabel: toolLabeller(reading, maxTools) };
  });
}

function toolLabeller({ counters }: MeasuredAgent, maxTools: number): LabelledAgent["toolLabel"] {
  const named = new Set<string>();
  for (const { tool } of counters.tools) if (named.size < maxTools) named.add(tool);
  // While there is room, a tool that has had no result yet may still get a name, so it must not count as `other`.
  return (tool) => (named.has(tool) || named.size < maxTools ? wellFormed(tool) : OTHER);
}

/** Half a surrogate pair is sent as U+FFFD, so names that differ only in one would be the same series twice. */
function wellFormed(name: string): string {
  return name.replace(LONE_SURROGATE, "\ufffd");
}
