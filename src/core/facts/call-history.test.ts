import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../config/settings.js";
import { createHistory, finishCall, startCall } from "./call-history.js";

function session() {
  const history = createHistory();
  let step = 0;
  const ask = (args: unknown, call?: string) =>
    startCall(history, { type: "tool_call", tool: "read", args, call }, ++step, false, DEFAULT_SETTINGS);
  const answer = (output: unknown, call?: string) =>
    finishCall(history, { type: "tool_result", output, call }, ++step, DEFAULT_SETTINGS.facts, () => new Map());
  return { history, ask, answer };
}

test("a result goes to the call with its id, else to the oldest open one", () => {
  const { ask, answer } = session();
  const [first, second, third] = [ask(1, "a"), ask(2, "b"), ask(3, "c")];
  expect(answer("x", "b").call).toBe(second);
  expect(answer("x", "unheard-of")).toBeUndefined();
  expect(answer("x").call).toBe(first);
  expect(answer("x").call).toBe(third);
});

test("a long run keeps a bounded history, and still knows a repeat whose text it has let go", () => {
  const { history, ask, answer } = session();
  const page = (n: number, second: number) => `${"text ".repeat(2000)}${n} at 2026-03-02T09:00:0${second}Z`;
  for (let n = 0; n < 1000; n++) {
    ask(n);
    answer(page(n, 0));
  }
  const kept = [...history.seen.values()].flatMap((seen) => seen.results);
  expect(history.seen.size).toBeLessThanOrEqual(512);
  expect(kept.reduce((sum, result) => sum + (result.text?.length ?? 0), 0)).toBeLessThanOrEqual(1_000_000);
  ask(600);
  expect(answer(page(600, 7)).repeated).toBe(true);
});
