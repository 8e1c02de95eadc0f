// Streams of events that never repeat themselves. Each gives the events of its nth round.

/** Distinct for each n, in no order, and the same on every run. Letters only, since digits may be taken for a counter. */
export const word = (n) =>
  (Math.imul(n + 1, 0x9e3779b1) >>> 0).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);

const call = (run, n, output, tool = "read") => [
  { type: "tool_call", run, tool, args: { name: word(n) } },
  { type: "tool_result", run, output },
];

const otherNames = (n) => [
  { type: "model_response", run: "endless", model: `model-${word(n)}`, inputTokens: 1 },
  { type: `type_${word(n)}`, run: "endless" },
];

export const FLOODS = {
  "new names in one endless run": (n) => [
    ...call("endless", n, n % 3 ? word(n) : `Error: no ${word(n)}`, `tool_${word(n)}`),
    ...(n % 10 === 0 ? otherNames(n) : []),
  ],
  "runs that never end": (n) => [
    { type: "run_start", run: word(n), session: word(n) },
    { type: "tool_call", run: word(n), tool: "read", args: {} },
  ],
  "long runs that never end": (n) => call(word(Math.floor(n / 500)), n, word(n)),
  "new agents whose runs never end": (n) =>
    call(word(Math.floor(n / 50)), n, word(n)).map((event) => ({ ...event, agent: word(Math.floor(n / 100)) })),
  "wordy runs that never end": (n) => call(word(Math.floor(n / 25)), n, `${word(n)} `.repeat(4000).trim()),
  "subagents of runs that never end": (n) => [
    { type: "heartbeat", run: `parent-${Math.floor(n / 150)}` },
    { type: "run_start", run: word(n), parent: `parent-${Math.floor(n / 150)}` },
    { type: "run_end", run: word(n), reply: "Found it on the second shelf." },
  ],
};
