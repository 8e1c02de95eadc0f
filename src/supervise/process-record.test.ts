import { expect, test } from "vitest";
import { admit, MAX_QUEUED, newRecord } from "./process-record.js";

test.each([
  { capture: "masked", payload: { ask: "news", password: "[masked]" } },
  { capture: "none", payload: undefined },
])("a dead letter holds no more of its trigger than capture: $capture allows", ({ capture, payload }) => {
  const full = { ...newRecord("full"), queued: MAX_QUEUED };
  const trigger = { trigger_id: "t", trigger_type: "http", payload: { ask: "news", password: "zebra-1234" } };
  const { deadLetter } = admit(full, { id: "1", trigger }, { capture, limits: { maxPayloadChars: 1000 } });
  expect(deadLetter).toEqual({ trigger_id: "t", trigger_type: "http", payload, reason: expect.any(String) });
});
