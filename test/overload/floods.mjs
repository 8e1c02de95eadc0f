// Streams of events that never repeat themselves. Each gives the events of its nth round.

/** Distinct for each n, in no order, and the same on every run. Letters only, since digits may be taken for a counter. */
export const word = (n) =>
  (Math.imul(n + 1, 0x9e3779b1) >>> 0).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);

const call = (run, n, output, tool = "read") => [
  { type: "tool_call", run, tool, args: { name: word(n) } },
  { type: "tool_result", run, output },
];

export const FLOODS = {
  "new names in one endless run": (n) => [
    ...call("endless", n, n % 3 ? word(n) : `Error: no ${word(n)}`, `tool_${word(n)}`),
    { type: "model_response", run: "endless", model: `model-${word(n)}`, inputTokens: 1 },
    // The types of findings are the detectors' ids, so an event cannot add one.
    { type: `type_${word(n)}`, run: "endless" },
  ],
  "runs that never end": (n) => [
    { type: "run_start", run: word(n), session: word(n) },
    { type: "tool_call", run: word(n), tool: "read", args: {} },
  ],
  "long runs that never end": (n) => call(word(Math.floor(n / 500)), n, word(n)),
  "wordy runs that never end": (n) => call(word(Math.floor(n / 25)), n, `${word(n)} `.repeat(4000).trim()),
  "subagents of runs that never end": (n) => [
    { type: "heartbeat", run: `parent-${Math.floor(n / 150)}` },
    { type: "run_start", run: word(n), parent: `parent-${Math.floor(n / 150)}` },
    { type: "run_end", run: word(n), reply: "Found it on the second shelf." },
  ],
};
