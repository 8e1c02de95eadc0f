import { describe, expect, test } from "vitest";
import { EVERY_EVENT } from "../../../../test/every-event.js";
import { PARSERS, textOf } from "../../../../test/markdown-parsers.js";
import { reportOf, scanEvents, sectionOf } from "../../../../test/report-of.js";
import { batch, call, end, start, times } from "../../../../test/scenario.js";
import { EVENT_TYPES } from "../../../core/events/event-fields.js";

const search = call("search", { q: "tea" }, "nothing");
const timelineOf = (script) => sectionOf(reportOf(script), "Timeline");
const rowsOf = (section: string) => section.split("\n").filter((line) => /^\| \d/.test(line));
const prompt = (text: string) => ({ type: "prompt", text });

describe("a run with every type of event", () => {
  const markdown = reportOf(EVERY_EVENT);
  const html = reportOf(EVERY_EVENT, { format: "html" });

  test("has every section", () => {
    expect([...EVERY_EVENT.map(({ type }) => type), "gap", "feedback"]).toEqual(expect.arrayContaining(EVENT_TYPES));
    expect([...markdown.matchAll(/^## (.*)/gm)].map(([, title]) => title)).toEqual([
      "Summary",
      "Failure Classification",
      "Claims",
      "Timeline",
      "Decisions and Guardrails",
      "Prompt Changes",
      "Retrievals",
      "Handoffs and Subagents",
      "Tool and Token Use",
    ]);
  });

  test("has a summary that agrees with the scan, and each finding in both formats", () => {
    const { findings, stats } = scanEvents({ trace: EVERY_EVENT });
    const { high, medium } = stats.bySeverity;
    for (const text of [textOf(PARSERS.micromark(markdown)), textOf(html)]) {
      expect(text).toContain(`${findings.length} findings (${high} high, ${medium} medium). The run ended ok.`);
      for (const { description } of findings) expect(text).toContain(description.replaceAll("`", ""));
    }
  });

  test("tells decisions, retrievals, subagents and usage", () => {
    expect(sectionOf(markdown, "Decisions and Guardrails")).toContain("Guardrail **refused** | purchase 80 white mugs");
    expect(sectionOf(markdown, "Retrievals")).toMatch(/supplier notes \| \*\*0\.52\*\*.*\n.*order history \| 0\.91/);
    expect(sectionOf(markdown, "Handoffs and Subagents")).toContain(
      "| Run 2 | Run 1 | Compare prices for white mugs |",
    );
    expect(sectionOf(markdown, "Tool and Token Use")).toContain("| `search_catalogue` | 6 | 6 | 5 | 8.4s |");
    expect(sectionOf(markdown, "Tool and Token Use")).toContain("| `small-1` | 6 | 6,600 | 360 | \\$0.024 |");
  });

  test("is a page that asks for nothing, and whose links all lead to its own parts", () => {
    expect(html).toContain(`content="default-src 'none'; style-src 'unsafe-inline';`);
    expect(html).not.toMatch(/<script|<link|<img|\ssrc=|url\(|@import/);
    const ids = [...html.matchAll(/ id="([^"]*)"/g)].map(([, id]) => `#${id}`);
    expect(new Set(ids).size).toBe(ids.length);
    expect(ids).toEqual(expect.arrayContaining([...html.matchAll(/ href="([^"]*)"/g)].map(([, target]) => target)));
  });

  test.each(["markdown", "html"])("shows no secret in %s, wherever it stands", (format) => {
    const secret = `ghp_${"a1".repeat(12)}`;
    const plant = (key, value) =>
      typeof value === "string" && !["type", "op", "kind"].includes(key) ? `${value} \u001b[1m${secret}` : value;
    const events = JSON.parse(JSON.stringify(EVERY_EVENT, plant));
    const own = { ...events[0], type: "login", credentials: { user: "opensesame" } };
    const report = reportOf([events[0], own, ...events.slice(1)], { format, source: secret });
    expect(report).toContain("masked");
    expect(report).not.toMatch(/a1a1|opensesame/);
  });

  test.each(["markdown", "html"])("keeps names and counts but no text in %s under capture: none", (format) => {
    const report = reportOf(EVERY_EVENT, { format, config: { capture: "none" } });
    expect(report).not.toMatch(/mug|offline|teapot|supplier|restock|every order|npm |price feed|any news|Trying|312/i);
    expect(report).toMatch(/search_catalogue[\s\S]*1 line added, 1 removed/);
  });
});

describe("the summary", () => {
  test("of a quiet run says what was not checked", () => {
    const summary = sectionOf(reportOf([start(), search, end()]), "Summary");
    expect(summary).toContain("**No findings. The run ended ok.**");
    expect(summary).toMatch(/^Not checked: .*retrieval_mismatch \(no retrieval events\)/m);
  });

  test("is not green for a failed run without findings", () => {
    const html = reportOf([start(), end({ status: "error", error: "out of memory" })], { format: "html" });
    expect(html).toContain('<div class="verdict high"><strong>No findings. The run failed.');
  });

  test("does not take detectors that are off for health", () => {
    expect(reportOf([times(4, () => search)], { config: { health: { enabled: false } } })).toContain(
      "Not checked: anything (every detector is off)",
    );
  });

  test("says what the guard would have done", () => {
    expect(reportOf([start(), times(10, () => search), end()])).toContain(
      "The guard would have nudged the model at step 7, blocked a call at step 10 and stopped the run at step 14, saving 4 calls.",
    );
  });
});

test("findings about the same calls are one entry, with the advice of each", () => {
  const section = sectionOf(reportOf(times(4, () => call("fetch", {}, "Error: down"))), "Failure Classification");
  expect(rowsOf(section)).toHaveLength(1);
  expect(section.match(/^- Finding: `\w+`/gm)?.sort()).toEqual(["- Finding: `repeated_failure`", "- Finding: `stuck`"]);
  expect(section.match(/What to do/g)).toHaveLength(2);
});

describe("the timeline", () => {
  test("folds a repeated call, and keeps its findings and verdicts", () => {
    expect(rowsOf(timelineOf(times(4, () => search)))).toEqual([
      '| 1–2 | Tool call | `search` `{"q":"tea"}` → `nothing` | **stuck** |',
      "| 3–8 | Repeated | The call above, 3 more times, with the same result. | **stuck**; **guard would have nudged** at steps 6, 8 |",
    ]);
  });

  test("folds a cycle, whatever the model says in between", () => {
    const round = (index) => [{ type: "model_response", text: `Try ${index}` }, search, call("read", { id: 1 })];
    expect(timelineOf(times(3, round))).toContain("| 6–15 | Repeated | The 2 calls above, 2 more times");
  });

  test.each([
    ["results differ", (index) => call("search", { q: "tea" }, `${index} hits`)],
    ["arguments were not recorded", () => call("search", undefined)],
  ])("does not fold calls whose %s", (_, each) => {
    expect(rowsOf(timelineOf(times(4, each)))).toHaveLength(4);
  });

  test("pairs the calls of a batch with their results", () => {
    const rows = rowsOf(timelineOf([batch("b", call("one", {}, "first"), call("two", {}, "second"))]));
    expect(rows).toEqual([
      "| 1, 3 | Tool call | `one` `{}` → `first` |",
      "| 2, 4 | Tool call | `two` `{}` → `second` |",
    ]);
  });

  test("shows a result without a call, a call without a result, and a late event", () => {
    const script = [start({ run: "r" }), search[1], search[0], end(), { type: "error", run: "r", message: "gone" }];
    expect(timelineOf(script)).toMatch(/of no recorded call.*\n.*no result recorded.*\n.*\n.*after the end `gone`/);
  });

  test("of a very long run keeps a finding in its middle, and still counts every call", () => {
    const work = (from) => times(1500, (index) => call("read", { id: from + index }, `page ${from + index}`));
    const report = reportOf([start(), work(0), times(3, () => search), work(1500), end()]);
    expect(sectionOf(report, "Timeline")).toMatch(/Left out[\s\S]*\| 3002–3003 \| Tool call .*stuck[\s\S]*Left out/);
    expect(sectionOf(report, "Tool and Token Use")).toContain("| `read` | 3,000 |");
  });
});

describe("prompt changes", () => {
  const changesOf = (script) => sectionOf(reportOf(script), "Prompt Changes");

  test("are shown across the runs of a session", () => {
    const turn = (run, text) => [start({ run, session: "s" }), prompt(text), end()];
    const section = changesOf([turn("a", "Be kind.\nAsk first."), turn("b", "Be kind.\nNever ask.")]);
    expect(section).toContain("At step 2 of run 2, compared with step 2 of run 1");
    expect(section).toContain("```diff\n  Be kind.\n- Ask first.\n+ Never ask.\n```");
  });

  test("are none when only the time differs, or a subagent has its own prompt", () => {
    const at = (hour) => prompt(`The current time is 2026-03-02T${hour}:00:00Z.`);
    expect(changesOf([start({ run: "a" }), at(10), at(11), start({ parent: "a" }), prompt("Search.")])).toBe("");
  });

  test("show the sentence that changed in a long paragraph", () => {
    const filler = "This sentence stays. ".repeat(40);
    expect(changesOf([prompt(`${filler}Ask.`), prompt(`${filler}Buy.`)])).toContain("- Ask.\n+ Buy.\n");
  });

  test("are bounded for huge prompts that share nothing", () => {
    const lines = (word) => prompt(times(20_000, (index) => `${word}${index}`).join("\n"));
    const section = changesOf([lines("a"), lines("b")]);
    expect(section).toContain("(20,000 lines added, 20,000 removed)");
    expect(section.split("\n").length).toBeLessThan(220);
  });
});

test("a gap shows in the timeline, and the summary says that the run is incomplete", () => {
  const markdown = reportOf([search, { type: "gap" }, search]);
  expect(sectionOf(markdown, "Timeline")).toContain("Events were lost here");
  expect(sectionOf(markdown, "Summary")).toContain("the run is incomplete");
});
