import { addCost, type Cost, costOfResponse } from "../events/cost.js";
import { type AnyEvent, isEvent } from "../events/event.js";
import type { Outcome } from "./arrival.js";

export interface ToolUse {
  calls: number;
  failed: number;
  /** Refused and never run. */
  blocked: number;
  /** An earlier attempt made the same call and got the same result. */
  repeated: number;
  /** From calls to their results, where both have a time. */
  milliseconds: number;
}

export interface ModelUse extends Cost {
  responses: number;
  inputTokens: number;
  outputTokens: number;
}

const MAX_NAMES = 200;
const OTHERS = "(others)";

/** What a run used, by tool and by model. It counts every event, also those that a timeline leaves out. */
export class UsageTally {
  readonly tools = new Map<string, ToolUse>();
  /** Responses that name no model stand under "". */
  readonly models = new Map<string, ModelUse>();

  add(event: AnyEvent, { fate, call, finished }: Outcome): void {
    if (call) this.tool(call.tool).calls++;
    if (finished) {
      const use = this.tool(finished.call.tool);
      if (finished.result.failed) use.failed++;
      if (finished.blocked) use.blocked++;
      else if (finished.repeated) use.repeated++;
      use.milliseconds += Math.max(0, (event.time ?? 0) - (finished.call.time ?? Number.POSITIVE_INFINITY));
    }
    if (fate !== "folded" || !isEvent(event, "model_response")) return;
    const use = rowOf(this.models, event.model ?? "", unusedModel);
    use.responses++;
    use.inputTokens += event.inputTokens ?? 0;
    use.outputTokens += event.outputTokens ?? 0;
    addCost(use, costOfResponse(event));
  }

  private tool(name: string): ToolUse {
    return rowOf(this.tools, name, unusedTool);
  }
}

const unusedTool = (): ToolUse => ({ calls: 0, failed: 0, blocked: 0, repeated: 0, milliseconds: 0 });
const unusedModel = (): ModelUse => ({ responses: 0, inputTokens: 0, outputTokens: 0 });

function rowOf<Row>(rows: Map<string, Row>, name: string, unused: () => Row): Row {
  let row = rows.get(name) ?? (rows.size < MAX_NAMES ? undefined : rows.get(OTHERS));
  if (row === undefined) {
    row = unused();
    rows.set(rows.size < MAX_NAMES ? name : OTHERS, row);
  }
  return row;
}
