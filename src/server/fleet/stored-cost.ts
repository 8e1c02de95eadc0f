import { type Cost, costOf } from "../../core/events/cost.js";
import type { RunRow } from "../store/records.js";

/** Release 0.1.0 stored an unknown cost as 0, so only the run's coverage tells the two apart. */
export function storedCost(row: RunRow): Cost {
  return costOf(row.coverage.hasCost ? row : { costIsPartial: row.costIsPartial });
}
