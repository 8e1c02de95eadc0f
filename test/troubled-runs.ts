import fc from "fast-check";
import { FAKE_KEY, FAKE_PASSWORD } from "./fake-secrets.js";
import { batch, call, end, START, shell, start, times } from "./scenario.js";

const KEYED = `token=${FAKE_PASSWORD} and\n${FAKE_KEY}`;
const LONG = `${"A line of a long log.\n".repeat(60)}${KEYED}`;

// Few choices, so that repeats are common. Secrets stand in every kind of payload.
const CALLS = [
  call("search", { q: "blue mug" }, { error: "not found" }),
  call("search", { q: "white mug" }, [{ id: 1, at: "2026-03-02T09:00:00Z" }]),
  call("login", { user: "ann", password: FAKE_PASSWORD }, `Error: refused ${KEYED}`),
  call("fetch", JSON.stringify({ headers: { cookie: FAKE_PASSWORD }, body: LONG }), {
    status: 503,
    apiKey: FAKE_PASSWORD,
  }),
  call("read_file", { path: "a.log" }, LONG),
  call("read_file", { path: "a.log" }, "changed"),
  call("edit_file", { path: "a.py", text: KEYED }),
  call("send_email", { to: "ann", body: KEYED }, "sent"),
  call("send_email", { to: "bob" }, "refused", { blocked: true }),
  call("unknown", undefined, null),
  shell(`curl -H "Authorization: Bearer ${FAKE_PASSWORD}" localhost`, "timed out", 28),
  shell("pytest", "=== 2 failed, 3 passed in 0.12s ===", 1),
  shell("sleep 60"),
];

const OTHERS = [
  { type: "decision", action: `delete the file, ${KEYED}`, reasoning: KEYED },
  { type: "decision", action: "retry", reasoning: "It failed" },
  { type: "guardrail", action: "delete the file", allowed: false, reason: KEYED },
  { type: "approval_request", action: `delete ${KEYED}` },
  { type: "user_message", text: `Go on with ${KEYED}` },
  { type: "prompt", text: "Be brief." },
  { type: "prompt", text: `Be thorough.\n${KEYED}` },
  { type: "retrieval", source: `docs?${KEYED}`, content: { score: 0.2, text: KEYED } },
  { type: "model_response", text: `I will try once more with ${KEYED} to see. `.repeat(30), inputTokens: 400 },
  { type: "model_response", text: "And then", finishReason: "length", outputTokens: 300, costUsd: 0.1 },
  { type: "check", kind: "test", exitCode: 1, failures: 2 },
  { type: "check", kind: "lint", exitCode: 0, command: `lint ${KEYED}` },
  { type: "memory", op: "write", key: KEYED, contradiction: true },
  { type: "error", message: KEYED },
  { type: "heartbeat" },
  { type: "compaction" },
  { type: "own_type", secret: FAKE_PASSWORD },
];

const ENDS = [
  { reply: "" },
  { reply: "OK" },
  { reply: `All tests pass, and I sent the email with ${KEYED}` },
  { reply: "I ordered the White Teapot for you." },
  { status: "error", error: KEYED },
  { status: "error", willRetry: true },
  { status: "cancelled" },
];

const aCall = fc.constantFrom(...CALLS);
const someCalls = fc.array(aCall, { minLength: 1, maxLength: 3 });
const passage = fc.oneof(
  aCall,
  aCall.map(([made]) => made),
  { weight: 3, arbitrary: fc.constantFrom(...OTHERS) },
  {
    weight: 2,
    arbitrary: fc.tuple(someCalls, fc.integer({ min: 2, max: 7 })).map(([calls, count]) => times(count, () => calls)),
  },
  fc.tuple(someCalls, fc.nat(99)).map(([calls, id]) => {
    const events = batch(`b${id}`, ...calls);
    return [events.slice(0, calls.length), events.slice(calls.length).reverse()];
  }),
);
const run = fc.tuple(fc.array(passage, { maxLength: 8, size: "max" }), fc.constantFrom(...ENDS));

/** Low thresholds, so that the rules that span runs fire within a few, and payloads are cut. */
const SENSITIVE = {
  health: { errorWindow: 2, emptyThreshold: 2 },
  detectors: { tool_error_rate: { minCalls: 5 } },
  limits: { maxPayloadChars: 1000 },
};

export const troubledConfig = fc.constantFrom<object>(
  SENSITIVE,
  { ...SENSITIVE, preset: "classic" },
  { ...SENSITIVE, guard: { mode: "nudge" }, budget: { maxToolCallsPerRun: 12 } },
  { ...SENSITIVE, budget: { maxTokensPerRun: 500 } },
);

/** A few runs in which much goes wrong, each a list of events with their run and their time. One follows the other. */
export const troubledRuns = fc
  .array(run, { minLength: 1, maxLength: 4 })
  .map((runs) =>
    runs.map(([passages, ending], index) =>
      [start({ input: `Order a blue mug with ${KEYED}` }), passages, end(ending)]
        .flat(Number.POSITIVE_INFINITY)
        .map((event, step) => ({ ...event, run: `r${index}`, time: START + index * 200_000 + step * 100 })),
    ),
  );
