import { call, START, shell, times } from "./scenario.js";

const PROMPT = [
  "You order stock for a small shop.",
  "Be brief.",
  "Use the catalogue for prices.",
  "Keep to the monthly budget.",
  "Prefer suppliers that we have used before.",
  "Ask before any purchase above $200.",
  "Never swap one product for another.",
];

const model = (text: string, inputTokens: number) => ({
  type: "model_response",
  text,
  model: "small-1",
  inputTokens,
  outputTokens: 60,
  costUsd: 0.004,
});

const subagent = [
  { type: "run_start", parent: "order-17", input: "Compare prices for white mugs" },
  call("fetch_prices", { item: "white mug" }, [{ supplier: "Kiln & Co", price: 3.9 }]),
  { type: "run_end", reply: "Kiln & Co is cheapest, at $3.90." },
].flat();

/** A run that goes wrong in several ways, with every type of event but a gap and feedback, one of a user's own, and a subagent. */
export const EVERY_EVENT = [
  { type: "run_start", input: "Reorder 80 blue mugs, and tell me when it is done.", session: "shop-chat" },
  { type: "prompt", text: PROMPT.join("\n") },
  { type: "retrieval", source: "supplier notes", score: 0.52, content: "Teapots ship on Mondays." },
  { type: "retrieval", source: "order history", score: 0.91, content: { item: "blue mug", lastOrder: 60 } },
  times(6, (index) => [
    model(index === 0 ? "I will look the mugs up in the catalogue." : `Trying again (${index}).`, 900 + 80 * index),
    call("search_catalogue", { q: "blue mug" }, "Error: the catalogue is offline\n  at search (catalogue.js:12)"),
  ]),
  { type: "error", message: "The price feed timed out" },
  times(4, () => ({ type: "heartbeat" })),
  { type: "user_message", text: "Any news?" },
  { type: "compaction" },
  { type: "job_end", job: "stock-export", exitCode: 0 },
  { type: "handoff", to: "price-checker", context: { item: "white mug" } },
  subagent.map((event) => ({ ...event, run: "prices-3" })),
  { type: "prompt", text: [...PROMPT.slice(0, 5), "Close every order today.", PROMPT[6]].join("\n") },
  { type: "approval_request", action: "purchase 80 white mugs" },
  { type: "guardrail", action: "purchase 80 white mugs", allowed: false, intent: "restock", reason: "over $200" },
  { type: "decision", action: "purchase 80 white mugs", reasoning: "White is close enough." },
  { type: "memory", op: "write", key: "mug colour", contradiction: true },
  { type: "invoice_drafted", total: 312 },
  shell("npm test", "Tests: 2 failed, 9 passed, 11 total", 1),
  { type: "check", kind: "lint", exitCode: 0, command: "npm run lint" },
  { type: "run_end", reply: "The mugs are ordered, and all tests pass." },
]
  .flat(Number.POSITIVE_INFINITY)
  .map((event, index) => ({ agent: "orders", run: "order-17", time: START + index * 1400, ...event }));
