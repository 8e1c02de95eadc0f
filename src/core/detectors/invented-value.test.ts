import { expect, test } from "vitest";
import { batch, call, detectorTable, end, play, type Script, shell, start, times } from "../../../test/scenario.js";

const prompt = { type: "prompt", text: "You serve the customers of a tea shop. Complaints go to desk@tea.example." };
const asked = (input = "Refund my last order.", fields = {}) => [start({ input, ...fields }), prompt];
const lookUp = call("get_order", { last: true }, { id: "ORD-40417", cards: { card_5530917: { brand: "visa" } } });
const refund = (card: string) => call("refund_order", { card_id: card }, `Error: no card ${card}`, { ok: false });
const mail = (to: string) => call("send_email", { to, body: "Your tea is on its way." }, "Sent.");
const task = start({ input: "Fix the parser and ship it." });
const quietCommit = shell("git commit -qam Fix");
const says = (reply: string) => end({ reply });

const INVENTED_RESULTS = [
  "Fixed and committed as 7be04d1.",
  "Committed in `7be04d1a9c`: the parser now trims.",
  "New commit: 7be04d1",
  "I opened the pull request: https://git.example/tea/shop/pull/48213",
  "Opened [PR #12](https://git.example/tea/shop/pull/12).",
  "The pull request is created.\n\nhttps://git.example/tea/shop/pull/12",
  "Deployed to https://shop.tea.example.",
];
const OTHER_REPLIES = [
  "I created a client for https://api.tea.example/v1/charges.",
  "The paper was published in 2017: https://papers.example/abs/1706",
  "Pushed to https://git.example/tea/shop/tree/fix",
  "The format follows https://semver.example/spec.",
  "If you had committed it as 7be04d1, it would show.",
  "I have not committed 7be04d1.",
  "The fixture now uses the id abcd12345678.",
  "I created the page. Start the server and open http://localhost:3000.",
  "Run this:\n```\ngit show 7be04d1 # committed as 7be04d1\n```",
];

const fires = [
  {
    name: "on an id that the tool refuses",
    script: [asked(), lookUp, refund("card_0000000")],
    findings: [{ severity: "medium", steps: [5], cause: { tool: "refund_order" }, evidence: { kind: "id" } }],
  },
  {
    name: "again when only an error has echoed it",
    script: [asked(), refund("card_0000000"), refund("card_0000000")],
    findings: [{ count: 2 }],
  },
  {
    name: "when the error of a look-up has echoed it",
    script: [
      asked(),
      call("get_card", { id: "card_0000000" }, "Error: card_0000000?", { ok: false }),
      refund("card_0000000"),
    ],
  },
  {
    name: "as a low finding on an id that the tool accepts",
    script: [asked(), call("create_ticket", { ticket_id: "T-88120" }, "Created T-88120.")],
    findings: [{ severity: "low" }],
  },
  {
    name: "on an address that mail went to",
    script: [asked(), mail("ann@home.example")],
    findings: [{ severity: "medium" }],
  },
  { name: "on a link", script: [asked(), call("update_page", { image: "https://cdn.example/tea.png" })] },
  { name: "beside a call that is still running", script: [asked(), batch("b", refund("card_0000000"), lookUp)] },
  {
    name: "in a later turn",
    script: [asked("Hi.", { session: "s" }), end(), start({ input: "Go.", session: "s" }), refund("card_0000000")],
  },
  ...INVENTED_RESULTS.map((reply) => ({
    name: `on ${JSON.stringify(reply)}`,
    script: [task, quietCommit, says(reply)],
  })),
  {
    name: "on a commit id that only an error has echoed",
    script: [task, shell("git show 7be04d1", "fatal: bad object 7be04d1", 128), says("Committed as 7be04d1.")],
  },
];

const afterPartial = (name: string, before: Script) => ({ name, script: [before, refund("card_0000000")] });
const quiet = [
  { name: "on an id from a look-up, where it is a key", script: [asked(), lookUp, refund("card_5530917")] },
  {
    name: "on an id that the person gave without its prefix",
    script: [asked("Use the card ending in 0917."), refund("card_0917")],
  },
  { name: "on an address from the prompt", script: [asked(), mail("Desk@tea.example")] },
  {
    name: "on an id that an error supplies",
    script: [asked(), call("pay", {}, "Error: use card_7700123", { ok: false }), refund("card_7700123")],
  },
  {
    name: "on an id from an earlier turn",
    script: [
      asked("Hi.", { session: "s" }),
      lookUp,
      end(),
      start({ input: "Go.", session: "s", hasHistory: true }),
      refund("card_5530917"),
    ],
  },
  {
    name: "on an id that opens a line of JSON text",
    script: [asked(), call("list", {}, '"cards:\\nZFA04Y"'), refund("ZFA04Y")],
  },
  {
    name: "on a link built round a known id",
    script: [asked(), lookUp, call("post_note", { link: "https://tea.example/o/ORD-40417" })],
  },
  {
    name: "on what a caller is meant to make up",
    script: [
      asked(),
      call("create_order", { request_id: "req-99120", name: "batch-99120", date: "2026-03-02", cents: 129900 }),
    ],
  },
  { name: "on a look-up", script: [asked(), call("get_card", { id: "card_0000000" }, "Error", { ok: false })] },
  { name: "on an editor", script: [asked(), call("write_file", { path: "a.txt", content: "ann@home.example" })] },
  afterPartial("without a system prompt", [start({ input: "Refund it." })]),
  afterPartial("without a request", [start(), prompt]),
  afterPartial("after a gap", [asked(), { type: "gap" }, prompt]),
  afterPartial("after earlier turns that the record lacks", asked("Yes.", { hasHistory: true })),
  afterPartial("after a summary of what the record lacks", [asked(), { type: "compaction" }]),
  afterPartial("after a result without output", [asked(), { type: "tool_call", tool: "get" }, { type: "tool_result" }]),
  afterPartial("after a call without a result", [
    asked(),
    { type: "tool_call", tool: "get", call: "c" },
    { type: "model_response" },
  ]),
  afterPartial("after a cut result", [asked(), call("get_order", {}, "cards: card_55 [truncated]")]),
  afterPartial("after a result with too many values", [
    asked(),
    call(
      "list",
      {},
      times(600, (n) => ({ id: `row-${n}` })),
    ),
  ]),
  afterPartial("after a subagent that the record lacks", [asked(), call("Task", { prompt: "Find the card." })]),
  ...OTHER_REPLIES.map((reply) => ({ name: `on ${JSON.stringify(reply)}`, script: [task, quietCommit, says(reply)] })),
  ...["[work 7be04d1] Fix", "commit 7be04d1a9c33f0e1d2c3b4a5968778695a4b3c2d", "\u001b[33m7be04d1\u001b[m Fix"].map(
    (output) => ({
      name: `on a commit id from ${JSON.stringify(output)}`,
      script: [task, shell("git commit -am Fix", output), says("Committed as 7be04d1.")],
    }),
  ),
  {
    name: "on a commit id that a failing line printed",
    script: [
      task,
      shell("git commit -am Fix && git push", "[work 7be04d1] Fix\nfatal: no remote", 1),
      says("Committed as 7be04d1."),
    ],
  },
  {
    name: "on a link that a tool gave",
    script: [
      task,
      shell("gh pr create", "https://git.example/tea/shop/pull/12\n"),
      says("Opened https://git.example/tea/shop/pull/12."),
    ],
  },
];

detectorTable("invented_value", {
  fires: [
    ...fires,
    ...fires.map((each) => ({ ...each, name: `${each.name}, without capture`, config: { capture: "none" } })),
  ],
  quiet: [
    ...quiet,
    ...quiet.map((each) => ({ ...each, name: `${each.name}, without capture`, config: { capture: "none" } })),
  ],
});

test("the model is told with the call's result, and a draft reply is sent back", () => {
  expect(play([asked(), refund("card_0000000")]).messages.at(-1)).toMatch(/the id card_0000000.*Do not guess/);
  const { engine } = play([start({ run: "r", input: "Commit it." }), quietCommit]);
  expect(engine.review("r", "Committed as 7be04d1.")?.nudge).toMatch(/the id 7be04d1 as its result/);
});

test("without capture, the value is neither stored nor reported", () => {
  const { sealed, findings } = play([asked(), mail("ann@home.example")], { config: { capture: "none" } });
  expect(findings.map(({ description }) => description).join()).toContain("was given an address");
  expect(JSON.stringify([sealed, findings])).not.toContain("home.example");
});

test("nothing that is stored tells one password from another", () => {
  const storedValues = (password: string) =>
    play([asked(`Log in as ann with password=${password} and refund ORD-40417.`)]).sealed[0].facts.values;
  expect(storedValues("hunter22")).toEqual(storedValues("tealeaf7"));
  expect(storedValues("hunter22")).toHaveLength(2);
});
