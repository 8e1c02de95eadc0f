import { expect, test } from "vitest";
import { resultHash } from "./volatile.js";

const hashes = (...results: unknown[]) =>
  new Set(results.map((result) => resultHash(typeof result === "string" ? result : JSON.stringify(result), [])));

test.each([
  ["as of 2026-03-02T09:00:00.120Z", "as of 2026-03-02T09:07:31.004Z"],
  ["Mon Mar  2 09:00:00 UTC 2026", "Mon Mar  2 09:00:07 UTC 2026"],
  ["[09:00:01] waiting", "[09:00:04] waiting"],
  ["1 failed, 11 passed in 0.31s", "1 failed, 11 passed in 12.41s"],
  ["Ran 3 tests in 0.016s", "Ran 3 tests in 0.019s"],
  ["  ✓ adds (12 ms)\nTime:        1.2 s", "  ✓ adds (9 ms)\nTime:        0.9 s"],
  ["ok  \tshop/cart\t0.012s", "ok  \tshop/cart\t0.020s"],
  ["Wall time: 0.0512 seconds", "Wall time: 0.1 seconds"],
  ["real\t0m1.204s", "real\t0m0.998s"],
  ["started, pid 28133", "started, pid 30075"],
  ["cannot read /proc/551/fd", "cannot read /proc/634/fd"],
  ["denied (Request ID: 4fac-1871)", "denied (Request ID: 1883-4ccc)"],
  ["<Cart object at 0x7f7e91acefa0>", "<Cart object at 0x7fcc235a5fa0>"],
  ["wrote /tmp/tmpa81xk/out.txt", "wrote /tmp/tmpzz09q/out.txt"],
  ["\u001b[32mready\u001b[0m\n", "ready"],
  [
    { a: 1, b: 2 },
    { b: 2, a: 1 },
  ],
  [
    { rows: [], duration_ms: 15, pid: 1, requestId: "a", fetchedAt: 1772442000, meta: { took: 3 } },
    { rows: [], duration_ms: 86, pid: 2, requestId: "b", fetchedAt: 1772442009, meta: { took: 5 } },
  ],
  [
    { content: [{ type: "text", text: '{"n":1,"elapsed":4}' }] },
    { content: [{ type: "text", text: '{"n":1,"elapsed":9}' }] },
  ],
])("%j and %j are the same result", (one, other) => expect(hashes(one, other).size).toBe(1));

test.each([
  ["compiled unit 1 of 20", "compiled unit 2 of 20"],
  ["2 failed, 10 passed in 0.3s", "1 failed, 11 passed in 0.3s"],
  ["p95 latency: 120ms", "p95 latency: 110ms"],
  ["ready in 30s", "ready in 20s"],
  ["encoded up to 00:01:30", "encoded up to 00:02:10"],
  ["next free day: 2026-03-02", "next free day: 2026-03-09"],
  ["wrote /tmp/part-1.csv", "wrote /tmp/part-2.csv"],
  ["/tmp/build/a.o", "/tmp/build/b.o"],
  [{ id: "4fac1871-da49-420b-ad46-065831bb69f3" }, { id: "18834ccc-371a-44bf-92ab-6316f2ba6559" }],
  [{ track: { duration: 181 } }, { track: { duration: 240 } }],
  [{ latencyMs: 120 }, { latencyMs: 80 }],
  [
    [1, 2],
    [2, 1],
  ],
])("%j and %j are different results", (one, other) => expect(hashes(one, other).size).toBe(2));

test("fields named in the config are left out too", () => {
  expect(resultHash('{"n":1,"etag":"a"}', ["etag"])).toBe(resultHash('{"n":1,"etag":"b"}', ["etag"]));
});

test.each([
  (n) => ({ rows: 1, latency_ms: n, request_id: `r${n}` }),
  (n) => ({ rows: 1, time_ms: n, worker_pid: n }),
  (n) => ({ result: { stdout: "a", durationMs: n } }),
  (n) => `a\n[exit 0, ${n}ms]`,
  (n) => `a duration_ms=${n}`,
])("a tool's own timing is masked in shape %#", (shape) => expect(hashes(shape(11), shape(12)).size).toBe(1));

test("timings are masked on every line, and the lines around them still count", () => {
  const log = (seconds: number, [first, middle, last]: string) =>
    `${first}\nbuilt in ${seconds}s, took ${seconds} ms\n${middle}\n3 passed in 1m${seconds}s\n${last}`;
  expect(hashes(log(1, "abc"), log(2, "abc")).size).toBe(1);
  expect(hashes(log(1, "abc"), log(1, "xbc"), log(1, "axc"), log(1, "abx")).size).toBe(4);
});
