// biome-ignore-all lint/suspicious/noThenProperty: thenables are the subject
import { describe, expect, test, vi } from "vitest";
import { times } from "../../../test/scenario.js";
import { typesOf, watched } from "../../../test/watched.js";
import { GuardError } from "../../index.js";

const LADDER = ["none", "none", "none", "none", "block", "block", "stop"];
const newRun = () => watched().monitor.startRun();
const actionOf = (error) => (error instanceof GuardError ? error.verdict.action : Promise.reject(error));

async function inTurn(count: number, each: () => unknown) {
  const answers = [];
  for (let index = 0; index < count; index++) answers.push(await each());
  return answers;
}

test("arguments, this, the result and the function's name pass through", () => {
  const found = { id: 1 };
  function find(first, second) {
    return [this, first, second, found];
  }
  const shop = { find: newRun().wrap("search", find) };
  expect(shop.find(1, 2)).toEqual([shop, 1, 2, found]);
  expect(shop.find()[3]).toBe(found);
  expect([shop.find.name, shop.find.length]).toEqual(["find", 2]);
});

test("an error passes through, and is the call's failure", async () => {
  const run = newRun();
  const error = new Error("no such shop");
  const fail = () => {
    throw error;
  };
  expect(run.wrap("search", fail)).toThrow(error);
  await expect(run.wrap("search", async () => fail())()).rejects.toBe(error);
  expect(run.classify()).toMatchObject([{ type: "repeated_failure", evidence: { error: "Error: no such shop" } }]);
});

test("a plain function that is blocked is not run, and throws a message for the model", () => {
  const run = newRun();
  const tool = vi.fn(() => {});
  const search = run.wrap("search", tool);
  times(4, () => search("mugs"));
  expect(run.takeNudge()).toContain("4 times");
  expect(() => search("mugs")).toThrow(/blocked this call.*search mugs/);
  expect(tool).toHaveBeenCalledTimes(4);
});

test.each([
  ["an async function", async () => "none"],
  ["a function that returns a promise", () => Promise.resolve("none")],
  ["a function that returns a thenable", () => ({ then: (resolve) => resolve("none") })],
])("%s climbs the ladder, and rejects when it is refused", async (_name, tool) => {
  const search = newRun().wrap("search", tool);
  expect(await inTurn(7, () => search("mugs").catch(actionOf))).toEqual(LADDER);
});

test("a lazy query runs once, and is judged by its answer", async () => {
  let page = 0;
  const run = newRun();
  const next = run.wrap("next_page", () => ({ then: (resolve) => resolve(++page) }));
  expect([await inTurn(6, next), run.classify()]).toEqual([[1, 2, 3, 4, 5, 6], []]);
});

test("a promise with more to offer keeps it, and is recorded before the caller goes on", async () => {
  const run = newRun();
  const pending = Object.assign(Promise.resolve("none"), { abort() {} });
  const search = run.wrap("search", () => pending);
  expect(search()).toBe(pending);
  await pending;
  await search();
  await search();
  expect(typesOf(run.classify())).toEqual(["stuck"]);
});

test.each([
  ["streams", () => new ReadableStream()],
  ["responses", () => new Response("news")],
])("%s that nobody has read are not the same result", async (_name, tool) => {
  const run = newRun();
  await inTurn(8, run.wrap("download", tool));
  expect(run.classify()).toEqual([]);
});

describe("calls that overlap", () => {
  test("are one attempt, also when they are refused", async () => {
    const search = newRun().wrap("search", async () => "none");
    const rounds = await inTurn(7, () => Promise.all(times(3, () => search("mugs").catch(actionOf))));
    expect(rounds).toEqual(LADDER.map((answer) => [answer, answer, answer]));
  });

  test("each get their own result", async () => {
    const run = newRun();
    const pending = [];
    const later = () => new Promise((resolve) => pending.push(resolve));
    const both = Promise.all([run.wrap("slow", later)(), run.wrap("quick", later)()]);
    pending[1]("Error: down");
    pending[0]("fine");
    await both;
    run.decision("go on");
    expect(run.classify()).toMatchObject([{ evidence: { tool: "quick" } }]);
  });

  test("do not hide a loop that goes on inside a long call", async () => {
    const run = newRun();
    const search = run.wrap("search", async () => "none");
    const research = run.wrap("research", () => inTurn(7, () => search("mugs").catch(actionOf)));
    expect(await research()).toEqual(LADDER);
  });
});

test("a missing function is an error at once", () => {
  expect(() => newRun().wrap(() => {})).toThrow("the tool's name, and then its function");
});
