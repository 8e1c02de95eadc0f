import { isObject, type JsonObject } from "../../../core/events/json.js";
import { toJson } from "../../../core/events/to-json.js";

/** An agent's config as it may be shown. A webhook's URL is often a secret, so only its origin is left. */
export function withoutSecrets(config: object): JsonObject {
  const { server, notifications, healthScorecard, ...shown } = toJson(config) as JsonObject;
  const escalation = isObject(shown.health) ? shown.health.escalation : undefined;
  if (isObject(escalation) && typeof escalation.webhookUrl === "string") {
    escalation.webhookUrl = `${new URL(escalation.webhookUrl).origin}/[masked]`;
  }
  if (isObject(escalation) && escalation.secret !== undefined) escalation.secret = "[masked]";
  if (!isObject(healthScorecard)) return shown;
  const { alerts, ...scoring } = healthScorecard;
  return { ...shown, healthScorecard: scoring };
}
