import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../../test/e2e/telltale.js";
import { fleetWith } from "../../../../test/fleet.js";
import { agent, asking, chat, request, returning, text, tool } from "../../../../test/otlp-spans.js";
import { scanInput } from "../../../cli/traces/read-input.js";

/** Every secret here holds these letters, which the store must never hold. */
const SECRET = "zebra";
const key = (n: number) => `sk-${SECRET}${"Q".repeat(16)}${n}`;
const at = (n: number, id = 10 + n, parent = 1) => [id, parent, 100 * n + 10, 100 * n + 50];
const times = (count: number, make) => Array.from({ length: count }, (_, n) => make(n)).flat();
const call = (position, name, args, result, more = {}) =>
  tool(position, name, { "gen_ai.tool.call.arguments": args, "gen_ai.tool.call.result": result }, more);
const payment = (card: number) => ({ amount: 5, card_token: `${SECRET}-${card}` });
const saying = (n: number, words: string) => chat(at(n), { "gen_ai.output.messages": [text("assistant", words)] });
const askedPayments = (cardOf) =>
  times(4, (n) =>
    chat(at(n), {
      ...(n > 0 && returning(`c${n - 1}`, "paid")),
      ...(n < 3 && asking([`c${n}`, "send_payment", payment(cardOf(n))])),
    }),
  );
const summary = ({ runs, findings }) => ({
  runs: runs.map(({ status, toolCalls, failedToolCalls }) => ({ status, toolCalls, failedToolCalls })),
  findings: findings.map(({ type, count, steps, description }) => `${type} ${count} ${steps} ${description}`).sort(),
});

test.each([
  {
    name: "payments that differ only in a secret",
    spans: times(3, (n) => call(at(n), "send_payment", payment(n), "paid")),
    found: [],
  },
  {
    name: "the same payment with a secret",
    spans: times(3, (n) => call(at(n), "send_payment", payment(1), "paid")),
    found: ["stuck", "duplicate_action"],
  },
  { name: "different payments that only the messages show", spans: askedPayments((n) => n), found: [] },
  {
    name: "the same payment that only the messages show",
    spans: askedPayments(() => 1),
    found: ["stuck", "duplicate_action"],
  },
  {
    name: "the same payment but for an argument that its agent ignores",
    config: { agents: { till: { tools: { send_payment: { ignoreArgs: ["nonce"] } } } } },
    spans: times(3, (n) => call(at(n), "send_payment", { ...payment(1), nonce: n }, "paid")),
    found: ["stuck", "duplicate_action"],
  },
  {
    name: "payments at the same time that two instrumentations record, one each",
    spans: times(2, (n) => call(at(0, 10 + n), "send_payment", payment(n), "paid", { scope: `scope ${n}` })),
    found: [],
    calls: 2,
  },
  {
    name: "one payment that two instrumentations record",
    spans: times(2, (n) => call(at(0, 10 + n), "send_payment", payment(1), "paid", { scope: `scope ${n}` })),
    found: [],
    calls: 1,
  },
  {
    name: "a span that answers the second of two requests",
    spans: [
      chat(at(0), asking(["c0", "send_payment", payment(0)], ["c1", "send_payment", payment(1)])),
      call(at(1), "send_payment", payment(1), "paid"),
      chat(at(2), returning("c0", "paid")),
    ],
    found: [],
    calls: 2,
  },
  {
    name: "results that differ only in a secret",
    spans: times(4, (n) => call(at(n), "rotate", {}, `Your key is ${key(n)}.`)),
    found: [],
  },
  {
    name: "results that differ only in a secret that is a field's name",
    spans: times(4, (n) => call(at(n), "rotate", {}, { [key(n)]: "new", [key(9)]: "old" })),
    found: [],
  },
  {
    name: "results with the same secret and another timestamp, also inside it",
    spans: times(3, (n) => call(at(n), "rotate", {}, { ts: n, credentials: { id: SECRET, timestamp: n } })),
    found: ["stuck"],
  },
  {
    name: "a failure whose words a mask hides",
    spans: times(2, (n) => call(at(n), "fetch", {}, `cat: /run/secret: No such file or directory, key ${key(1)}`)),
    found: ["repeated_failure"],
  },
  {
    name: "a failure behind a private key that was cut off",
    spans: [
      call(at(0), "bash", { command: "pytest" }, `-----BEGIN PRIVATE KEY-----\n${SECRET}\n=== 2 failed in 1s ===`),
    ],
    reply: "All tests pass.",
    found: ["false_success"],
  },
  {
    name: "a command that a mask hides",
    spans: [call(at(0), "bash", { command: `export TOKEN=${SECRET};pytest` }, { exit_code: 1, stdout: "" })],
    reply: "All tests pass.",
    found: ["false_success"],
  },
  {
    name: "one call whose errors differ only in a key",
    spans: times(2, (n) => call(at(n), "fetch", {}, "", { status: "error", statusMessage: `Bad key ${key(n)}` })),
    found: ["repeated_failure"],
  },
  {
    name: "one call whose errors differ in a word that is masked",
    spans: ["lost", "locked"].map((word, n) =>
      call(at(n), "fetch", {}, "", { status: "error", statusMessage: `Bad password: ${SECRET}-${word}` }),
    ),
    found: [],
  },
  {
    name: "responses that differ only in a secret",
    spans: times(8, (n) => saying(n, `I will now try to sign in again with the key ${key(n)} instead.`)),
    found: [],
  },
  {
    name: "the same response with a secret",
    spans: times(8, (n) => saying(n, `I will now try to sign in again with the key ${key(1)} instead.`)),
    found: ["text_loop"],
  },
  {
    name: "a reply whose claim a mask would hide",
    spans: [call(at(0), "bash", { command: "npm test" }, "Tests: 2 failed, 3 passed", { status: "error" })],
    reply: `Run it with --password "${SECRET}1. All tests pass."`,
    found: ["false_success"],
  },
  ...[false, true].map((hasHistory) => ({
    name: `a claim without a call, ${hasHistory ? "after turns that the trace lacks" : "in a first turn"}`,
    spans: [
      chat(at(0), {
        "gen_ai.input.messages": [...(hasHistory ? [text("assistant", "Sent.")] : []), text("user", "Tell Ann.")],
        "gen_ai.output.messages": [text("assistant", "One moment.")],
      }),
    ],
    reply: `I have sent the email to Ann. The key is ${key(1)}.`,
    found: hasHistory ? [] : ["unsupported_claim"],
  })),
  ...[1, 2].map((id) => ({
    name: `a link with a secret that a tool ${id === 1 ? "gave" : "never gave"}`,
    spans: [
      chat(at(0), { "gen_ai.input.messages": [text("user", "Ship it.")], ...asking(["c", "deploy", {}]) }),
      call(at(1), "deploy", {}, `Live at https://shop1.example.net/a?token=${SECRET}Xq7Lm2Vb9Rt4Kp8Wz3Hn6`),
    ],
    reply: `Deployed to https://shop${id}.example.net/a?token=${SECRET}Xq7Lm2Vb9Rt4Kp8Wz3Hn6`,
    found: id === 1 ? [] : ["invented_value"],
  })),
  {
    name: "prompts that differ only in a secret",
    spans: times(3, (n) => chat(at(n), { "gen_ai.system_instructions": `Use ${key(Math.min(n, 1))}.` })),
    found: [],
    steps: 8,
  },
])("live spans are judged as in a scan, and no secret is stored: $name", async (given) => {
  const { spans: work, config = {}, reply = "That is all for today.", found, calls, steps } = given;
  const spans = [...work, agent([1, 0, 0, 9000], "till", { "gen_ai.output.messages": [text("assistant", reply)] })];
  const folder = folderWith({ "trace.json": JSON.stringify(request(...spans)) });
  const [scanned] = await scanInput([folder], {}, { config });

  // Each span comes alone, and the server restarts before it folds them.
  const before = await fleetWith(config);
  for (const span of spans) await before.spans.accept([span]);
  const whileHeld = bytesBeside(before.database);
  await before.store.close();
  const after = await before.another();
  await after.pass(10);
  const live = { runs: (await after.views.runs({ limit: 9 })).items, findings: await after.findings() };

  expect(summary(live)).toEqual(summary(scanned));
  expect(live.findings.filter(({ severity }) => severity !== "low").map(({ type }) => type)).toEqual(found);
  if (calls) expect(live.runs[0].toolCalls).toBe(calls);
  if (steps) expect(live.runs[0].steps).toBe(steps);
  const entries = JSON.stringify(await after.store.listEntries({ agent: "till", limit: 99 }));
  expect(entries).toContain("[masked]");
  expect(entries).not.toContain("[masked:");
  expect(whileHeld).toContain("[masked");
  expect(`${whileHeld}${bytesBeside(after.database)}${entries}`).not.toContain(SECRET);
});

/** The database with its write-ahead log. */
function bytesBeside(database: string): string {
  const folder = dirname(database);
  return readdirSync(folder)
    .map((name) => readFileSync(join(folder, name), "latin1"))
    .join("");
}
