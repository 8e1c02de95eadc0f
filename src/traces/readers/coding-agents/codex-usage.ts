import type { JsonObject } from "../../../core/events/json.js";
import { asObject, at } from "../fields.js";
import { readUsage } from "../model-apis/responses-items.js";
import type { ResponseFields } from "../model-output.js";

/** What has been counted of a rollout's tokens. */
export interface UsageMark {
  hasUsageRecords?: boolean;
  tokensSoFar?: string;
}

/** `token_count` is sent again whenever the rate limits change, and repeats `token_usage_record` where that exists. */
export function newUsage({ type, payload }: JsonObject, mark: UsageMark): ResponseFields | undefined {
  if (type === "token_usage_record") {
    mark.hasUsageRecords = true;
    const usage = asObject(at(payload, "usage"));
    return usage && readUsage(usage);
  }
  const usage = at(payload, "type") === "token_count" ? asObject(at(payload, "info", "last_token_usage")) : undefined;
  if (!usage || mark.hasUsageRecords) return undefined;
  const total = JSON.stringify(readUsage(at(payload, "info", "total_token_usage") ?? usage));
  const isRepeat = total === mark.tokensSoFar;
  mark.tokensSoFar = total;
  return isRepeat ? undefined : readUsage(usage);
}
