import { describe, expect, test } from "vitest";
import { outlineOf } from "../../dashboard/run/outline.js";
import { slicesOf } from "../../dashboard/run/overview.js";
import { rowsOf, stepKey, subagentKey } from "../../dashboard/run/rows.js";
import { RunLoader } from "../../dashboard/run/run-loader.js";
import { inFull, oneLine, visible } from "../../dashboard/run/shown-text.js";
import { wordRepeat, wordStep } from "../../dashboard/run/step-wording.js";
import { EVERY_EVENT } from "../every-event.js";
import { fleetWith } from "../fleet.js";
import { batch, call, end, type Script, START, shell, start, times } from "../scenario.js";

const search = call("search", { q: "tea" }, "nothing");
const distinct = (count: number, from = 0) => times(count, (index) => call("read", { page: from + index }, `${index}`));

/** Sends the events to a real fleet, a second apart, and reads runs back as the page does. */
async function stored(script: Script, config: object = { guard: { mode: "observe" } }) {
  const { send, views } = await fleetWith(config);
  let sent = 0;
  const add = (more: Script) =>
    send(
      "bot",
      more.flat(9).map((event) => ({ run: "r", time: START - 9e6 + 1000 * sent++, ...event })),
    );
  await add(script);
  const read = { entries: 0, fails: false };
  const loaderOf = (run: string) =>
    new RunLoader(
      async (query) => {
        if (read.fails) throw new Error("The server is away.");
        const page = JSON.parse(JSON.stringify(await views.run("bot", run, query)));
        read.entries += page.timeline.length;
        return page;
      },
      () => {},
    );
  const outlines = new Map();
  for (const { run } of (await views.runs({ limit: 9 })).items) {
    const loader = loaderOf(run);
    await loader.refresh();
    outlines.set(run, outlineOf(loader.loaded.entries, loader.loaded.summary));
  }
  const rows = (opened: string[] = [], filter = {}) =>
    rowsOf("r", {
      outlineOf: (run) => outlines.get(run),
      opened: new Set(opened),
      filter: { problemsOnly: false, search: "", ...filter },
    });
  const lines = (...view) => rows(...view).map((row) => " ".repeat(row.depth) + lineOf(row));
  return { add, read, loaderOf, outline: outlines.get("r"), rows, lines };
}

function lineOf(row): string {
  if (row.kind === "fold") return wordRepeat(row.passage);
  if (row.kind === "hidden") return `${row.rounds.length} hidden`;
  return row.kind === "step" ? `${row.step.number} ${wordStep(row.step).title}` : `${row.kind} ${row.child.run}`;
}

describe("the timeline", () => {
  test("pairs the calls of a batch with their results, and hides a response without words", async () => {
    const both = batch("b", call("a", {}, "first"), call("b", {}, "Error: second"));
    const { outline, lines } = await stored([{ type: "model_response" }, both[0], both[1], both[3], both[2]]);
    expect(lines()).toEqual(["2 a", "3 b"]);
    expect(outline.steps.map(({ answer, failed }) => [answer.event.output, failed])).toEqual([
      ["first", false],
      ["Error: second", true],
    ]);
    expect([1, 4, 5].map((step) => outline.stepAt.get(step).number)).toEqual([2, 3, 2]);
  });

  test("folds a repeat, but keeps the round in which a finding was made", async () => {
    const { lines, rows } = await stored([start(), times(14, () => search), end()]);
    const folded = ["1 Start", "Same call × 14", " 2 search", " 4 search", " 6 search", " 11 hidden", "30 End"];
    expect(lines()).toEqual(folded);
    expect(lines([rows()[1].key])).toHaveLength(17);
    expect(lines([stepKey("r", 20)]).slice(5, 8)).toEqual([" 6 hidden", " 20 search", " 4 hidden"]);
  });

  test("folds a cycle, and not a call whose result changes", async () => {
    const { lines } = await stored([
      times(9, () => [search, call("open", {}, "none")]),
      times(3, (index) => call("poll", {}, `state ${"abc"[index]}`)),
    ]);
    expect(lines()[0]).toBe("Cycle of 2 calls × 9");
    expect(lines().slice(-4)).toEqual([expect.stringContaining("hidden"), "37 poll", "39 poll", "41 poll"]);
  });

  test("tells a stop once, though every later step repeats it", async () => {
    const { outline } = await stored(
      times(20, () => search),
      { guard: { mode: "enforce" } },
    );
    const verdicts = outline.steps.flatMap(({ verdict }) => verdict?.action ?? []);
    expect([...new Set(verdicts)]).toEqual(["nudge", "block", "stop"]);
    expect(verdicts.indexOf("stop")).toBe(verdicts.length - 1);
  });

  test("puts a subagent under the call that was under way, and its steps under it once opened", async () => {
    const [asked, answered] = call("task", {});
    const child = [start({ parent: "r" }), call("grep", {}, "Error: no"), end()].flat();
    const { lines } = await stored([asked, child.map((event) => ({ ...event, run: "c" })), answered, search]);
    expect(lines()).toEqual(["1 task", "subagent c", "3 search"]);
    expect(lines([subagentKey("c")])).toEqual(["1 task", "subagent c", " 1 Start", " 2 grep", " 4 End", "3 search"]);
    expect(lines([subagentKey("c")], { search: "GREP" })).toEqual(["subagent c", " 2 grep"]);
    expect(lines([], { problemsOnly: true })).toEqual(["1 task", "subagent c"]);
  });

  test("ends where runs name each other as parents", async () => {
    const { lines } = await stored([start({ parent: "c" }), start({ run: "c", parent: "r" })]);
    expect(lines([subagentKey("c"), subagentKey("r")])).toEqual(["1 Start", "subagent c", " 1 Start"]);
  });

  test("counts red tests as a problem, and searches values but not the envelope", async () => {
    const { lines, outline } = await stored([shell("npm test", "Tests: 2 failed, 1 passed", 1), shell('echo "a\\b"')]);
    expect(wordStep(outline.steps[0])).toMatchObject({ text: "npm test", tag: { text: "Tests red, 2 failures" } });
    expect(lines([], { problemsOnly: true })).toEqual(["1 bash"]);
    expect(lines([], { search: '"a\\b"' })).toEqual(["3 bash"]);
    expect(lines([], { search: "bot" })).toEqual([]);
  });

  test("has words for every type of event, and for a custom one", async () => {
    const events = [{ type: "deploy", to: "eu" }, ...EVERY_EVENT].map(({ agent, run, ...event }) => event);
    const { outline } = await stored(events);
    expect(wordStep(outline.steps[0])).toMatchObject({ title: "deploy", text: { to: "eu" } });
    expect(new Set(outline.steps.map((step) => wordStep(step).title)).size).toBeGreaterThan(14);
  });
});

test("the overview shows one failure among hundreds of steps, and leads to it", async () => {
  const { outline } = await stored([distinct(150), call("save", {}, "Error: full"), distinct(149, 150)]);
  const slices = slicesOf(outline.steps, 7);
  expect([slices.length, slices[0].from, slices[6].to]).toEqual([7, 1, 599]);
  expect(slices.filter(({ kind }) => kind === "failed")).toMatchObject([{ target: 301 }]);
});

describe("the loader", () => {
  const numbers = ({ loaded }: RunLoader) => loaded.entries.map(({ step }) => step);
  const upTo = (last: number) => times(last, (index) => index + 1);

  test("reads every page, and then little more than what was added", async () => {
    const { loaderOf, add, read } = await stored(distinct(300));
    const loader = loaderOf("r");
    await loader.refresh();
    await add(distinct(2, 300));
    await Promise.all([loader.refresh(), loader.refresh()]);
    read.entries = 0;
    await add(distinct(1, 302));
    await loader.refresh();
    expect(numbers(loader)).toEqual(upTo(606));
    expect(read.entries).toBeLessThan(10);
    const before = loader.loaded;
    await loader.refresh();
    expect(loader.loaded).toBe(before);
  });

  test("keeps what it has when a read fails, and goes on from there", async () => {
    const { loaderOf, add, read } = await stored(distinct(2));
    const loader = loaderOf("r");
    await loader.refresh();
    await add(search);
    read.fails = true;
    await loader.refresh();
    expect([numbers(loader), loader.loaded.error.message]).toEqual([upTo(4), "The server is away."]);
    read.fails = false;
    await loader.refresh();
    expect([numbers(loader), loader.loaded.error]).toEqual([upTo(6), undefined]);
  });
});

test("text that could hide or reorder other text is spelled out", () => {
  expect(visible("\u001b[31mred\u001b[0m\r\n\tgpj.\u202eexe\u0000")).toBe("red\n\tgpj.\\u202eexe\\u0000");
  expect(oneLine('{"path": "a\\n\\u202eb", "lines": [1, 2]}')).toBe("path: a \\u202eb, lines: [1,2]");
  expect(oneLine("x".repeat(1e6))).toHaveLength(240);
});

test("a whole value keeps the lines of code within it", () => {
  const args = { path: "a.py", code: "if x:\n  y()", old: "", lines: [1, 2] };
  expect(inFull(JSON.stringify(args))).toBe('path: a.py\ncode:\n  if x:\n    y()\nold: ""\nlines: [1,2]');
  expect([null, {}, "{broken"].map(inFull)).toEqual(["null", "{}", "{broken"]);
});
