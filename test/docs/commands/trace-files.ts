// The files that the examples of the commands for past runs name.
import protobuf from "protobufjs";
import { call, end, start, times } from "../../scenario.js";
import { VALID_TRACES } from "../../valid-traces.js";
import { block } from "../pages.js";

const searches = (count: number) => times(count, () => call("search", { q: "blue mug" }, "3 mugs"));
const run = (id: string, steps: unknown) => [start({ run: id }), steps, end({ reply: "There are three mugs." })];

/** A run that succeeds, with one `stuck` finding that a threshold of 4 removes. */
export const THRICE = run("4f2a9c", searches(3));

// Without a path, a scan takes only recent runs.
const TRANSCRIPT = VALID_TRACES["claude-code"].map((record) => ({ ...record, timestamp: new Date().toISOString() }));

const { root } = protobuf.parse(`syntax = "proto3";
  message Request { ResourceSpans resource = 1; }
  message ResourceSpans { ScopeSpans scope = 2; }
  message ScopeSpans { Span span = 2; }
  message Span { bytes trace = 1; bytes id = 2; fixed64 start = 7; fixed64 end = 8; repeated Pair attributes = 9; }
  message Pair { string key = 1; Value value = 2; }
  message Value { string text = 1; }`);
const attributes = Object.entries({ "gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "traced" }).map(
  ([key, text]) => ({ key, value: { text } }),
);
const span = { trace: Buffer.alloc(16, 1), id: Buffer.alloc(8, 1), start: 1.7e18, end: 1.7e18 + 1e9, attributes };

export const TRACE_FILES = {
  "run.jsonl": THRICE,
  "before/run.jsonl": run("order-16", searches(1)),
  "after/run.jsonl": THRICE,
  "my-traces/run.jsonl": THRICE,
  "good-traces/run.jsonl": THRICE,
  "traces/monday.jsonl": [run("order-16", searches(1)), run("order-17", searches(1))],
  "traces/tuesday.jsonl": THRICE,
  "traces/wednesday.jsonl": run("order-18", searches(2)),
  "labels.csv": block("tuning csv 1"),
  "spans.pb": root
    .lookupType("Request")
    .encode({ resource: { scope: { span } } })
    .finish(),
  ".claude/projects/shop/s1.jsonl": TRANSCRIPT,
  "telltale.yaml": "",
  "now.yaml": "",
  "new.yaml": "health:\n  stuckThreshold: 4\n",
  "stricter.yaml": "health:\n  stuckThreshold: 2\n",
};
