import type { Rules } from "../../../core/engine/rules.js";
import type { Activity } from "../../../traces/readers/otlp/activity.js";
import { maskSpan } from "../../../traces/readers/otlp/held/mask-span.js";
import { Withholder } from "../../../traces/readers/otlp/held/withheld-text.js";
import { withholdSpan } from "../../../traces/readers/otlp/held/withhold-span.js";
import type { TelemetryRecord } from "../../../traces/readers/otlp/records.js";
import type { AgentRules } from "../agent-rules.js";
import type { Fleet } from "../fleet.js";

/** Parents can form a ring in bad data. */
const MAX_DEPTH = 100;

/**
 * The spans of one request as they may be stored, in the same order: masked, or under `capture: none` without text.
 * If any agent has `capture: none`, a span whose agent is not known yet keeps no text either.
 */
export async function heldForms(records: readonly TelemetryRecord[], { rules, store }: Fleet): Promise<Activity[]> {
  const byId = new Map(records.map((each) => [each.traceId + each.key, each]));
  const { withholdsText } = rules;
  const liveRules = new Map<string, Rules>();
  const held: Activity[] = [];
  for (const each of records) {
    const { traceId, activity } = each;
    const known = withholdsText ? agentOf(each, byId, rules) : undefined;
    const agent = known ?? activity.agent ?? activity.service ?? "default";
    const configured = rules.for(agent);
    if (known === undefined ? !withholdsText : configured.settings.capture !== "none") {
      held.push(maskSpan(activity, new Withholder(traceId, configured, "masked")));
      continue;
    }
    // The text cannot be read again later, so the changes made through the API must apply now.
    const live = liveRules.get(agent) ?? rules.for(agent, (await store.getAgent(agent))?.overrides);
    liveRules.set(agent, live);
    held.push(withholdSpan(activity, new Withholder(traceId, live, "none")));
  }
  return held;
}

/** The agent of the span's run, if the request shows it. */
function agentOf(
  own: TelemetryRecord,
  byId: ReadonlyMap<string, TelemetryRecord>,
  rules: AgentRules,
): string | undefined {
  const { agent } = own.activity;
  // Another span of the run may name an agent, so a service stands for one only if the config says so.
  const serviceOf = ({ service = "default" }: Activity): string | undefined =>
    rules.isListed(service) ? service : undefined;
  let above: TelemetryRecord | undefined = own;
  for (let depth = 0; above && depth < MAX_DEPTH; depth++) {
    const { traceId, activity }: TelemetryRecord = above;
    if (activity.meaning.kind === "agent") return activity.agent ?? agent ?? serviceOf(activity);
    if (activity.parent === undefined) return agent ?? serviceOf(activity);
    above = byId.get(traceId + activity.parent);
  }
  // A workflow's name is on the spans of all the agents in it.
  return agent === own.span.attributes["traceloop.workflow.name"] ? undefined : agent;
}
