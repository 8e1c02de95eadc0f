import { expect, test } from "vitest";
import { stepLimit, telltale } from "../bench/contenders.js";
import { readCorpus, turnsOf } from "../bench/corpus.js";
import { describeRate, detectorRates } from "../bench/detector-rates.js";
import { sessionBatches } from "../bench/ingest/session-batches.js";
import { withMeasuredLines, withResults } from "../bench/pages.js";
import { peerTable } from "../bench/peer-table.js";
import { readSessions } from "../bench/sessions.js";
import { folderWith } from "./e2e/telltale.js";
import { FAKE_KEY, FAKE_PASSWORD } from "./fake-secrets.js";
import { batch, call, end, start, times } from "./scenario.js";

const search = (count: number) => times(count, () => call("search", { q: "tea" }));
const corpus = (files = {}) =>
  readCorpus(
    folderWith({
      "labels.csv":
        "file,set,outcome,repetitions\ntalk.jsonl,tau,success,\nthrice.jsonl,swe,success,\nstuck.jsonl,study,failure,6\n",
      "talk.jsonl": [
        start(),
        search(2),
        { type: "user_message", text: "Again" },
        search(2),
        end(),
        start(),
        batch("b", call("a", 1, "one"), call("b", 2, "two")),
        end(),
      ],
      "thrice.jsonl": [start(), search(3), end()],
      "stuck.jsonl": [start(), search(7), end()],
      ...files,
    }),
  );

test("a person's prompt starts a new turn, and each result finds its call", async () => {
  const turns = turnsOf((await corpus())[0]);
  expect(turns.map((turn) => turn.length)).toEqual([4, 4, 4]);
  expect(turns[2].slice(2).map(({ of, text }) => `${of.event.tool} ${text}`)).toEqual(["a one", "b two"]);
});

test("the table counts each column's own traces", async () => {
  const table = peerTable([telltale("T", "default"), stepLimit(2)], await corpus(), { micros: new Map(), baseline: 1 });
  expect(table).toContain("Successful tau and swe: flagged (of 2)");
  expect(table).toContain("| T | 1 | 0 | 1 | 0 | 0 | 0 |");
  expect(table).toContain("| A limit of 2 calls | 1 | 1 | 1 | 0 | 0 | 0 |");
});

test("a trace that cannot be read fails the benchmark", async () => {
  await expect(corpus({ "stuck.jsonl": "" })).rejects.toThrow(/stuck.jsonl: the file is empty/);
});

test("a detector's rate is over the traces that could set it off", async () => {
  const lines = Object.fromEntries(detectorRates(await corpus()).map((rate) => [rate.type, describeRate(rate, 2)]));
  expect(lines.stuck).toMatch(/an alarm on 1 \(100%\) of the 1 .*3 calls in one run/);
  for (const type of ["duplicate_action", "test_thrashing", "budget_exceeded", "retrieval_mismatch"]) {
    expect(lines[type]).toContain("cannot exercise");
  }
});

test("only the marked part of a page is rewritten", () => {
  const page = (middle: string) => `a\n<!-- bench:peers start -->\n${middle}\n<!-- bench:peers end -->\nz\n`;
  expect(withResults(page("old"), "peers", "$& new")).toBe(page("$& new"));
  expect(() => withResults("a", "peers", "new")).toThrow(/needs <!--/);
});

test("each detector's measured line is rewritten, and a missing one is an error", () => {
  const page = (one: string, two: string) =>
    `## \`stuck\`\n\`\`\`yaml\n# a comment\n\`\`\`\n**Measured:** ${one}\n### \`loop\`\n**Measured:** ${two}\n## Other\n**Measured:** kept\n`;
  expect(
    withMeasuredLines(
      page("?", "?"),
      new Map([
        ["stuck", "1"],
        ["loop", "2"],
      ]),
    ),
  ).toBe(page("1", "2"));
  expect(() => withMeasuredLines(page("?", "?"), new Map([["stalled", "1"]]))).toThrow(/stalled/);
});

test("a session keeps its secrets, and gets a fake key where one was scrubbed", async () => {
  const login = call("bash", { command: `login --password ${FAKE_PASSWORD}` }, "key REDACTED");
  const [session] = await readSessions(folderWith({ "one.jsonl": [start(), login, end()] }));
  expect(session[1].args.command).toContain(FAKE_PASSWORD);
  expect(session[2].output).toBe(`key ${FAKE_KEY}`);
});

test("a session is sent whole and in order, as a new agent in each round, and ends at the present", () => {
  const session = Array.from({ length: 250 }, (_, index) => ({ type: "heartbeat", time: 1000 + index }));
  const sent = (round: number) => sessionBatches([session], round)[0].flatMap(({ body }) => JSON.parse(String(body)));
  const before = Date.now();
  const events = sent(0);
  expect(events.map(({ time }) => time - events[0].time)).toEqual(session.map((_, index) => index));
  expect(events.at(-1).time).toBeGreaterThanOrEqual(before);
  expect(new Set(events.map(({ id }) => id)).size).toBe(250);
  expect(sent(1)[0].agent).not.toBe(events[0].agent);
});
