import { printableJson } from "../../core/events/printable.js";
import type { ScanResult } from "../scan/result.js";

const ITEMS_IN_A_PIECE = 100;

/** The result as one line of JSON. It comes in pieces, since the whole text would double a large scan's memory. */
export function* renderScanJson(result: ScanResult): Generator<string> {
  let before = "{";
  for (const [key, value] of Object.entries(result)) {
    yield `${before}"${key}":`;
    if (Array.isArray(value)) yield* listJson(value);
    else yield printableJson(value);
    before = ",";
  }
  yield "}\n";
}

function* listJson(items: readonly unknown[]): Generator<string> {
  yield "[";
  for (let start = 0; start < items.length; start += ITEMS_IN_A_PIECE) {
    yield (start === 0 ? "" : ",") + printableJson(items.slice(start, start + ITEMS_IN_A_PIECE)).slice(1, -1);
  }
  yield "]";
}
