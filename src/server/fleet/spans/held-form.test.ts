import { expect, test } from "vitest";
import { fleetWith } from "../../../../test/fleet.js";
import { agent, asking, chat, returning, span, text, tool } from "../../../../test/otlp-spans.js";
import { storedText } from "../../../../test/stored-text.js";

/** Every text here holds this word, which the store must never hold. */
const WORD = "giraffe";
const at = (n: number, id = 10 + n, parent = 1) => [id, parent, 100 * n + 10, 100 * n + 50];
const times = (count: number, make) => Array.from({ length: count }, (_, n) => make(n)).flat();
const named = { "gen_ai.agent.name": "zoo" };
const call = (n, name, args, result, more = {}) =>
  tool(at(n), name, { "gen_ai.tool.call.arguments": args, "gen_ai.tool.call.result": result }, more);
const bash = (n, command, result) => call(n, "bash", { command }, result);
const saying = (words: string) => ({ "gen_ai.output.messages": [text("assistant", words)] });
const failing = { status: "error", statusMessage: `The ${WORD} is away` };
const RED = `FAILED test_${WORD}.py::test_neck\n=== 1 failed in 1s ===`;
const GREEN = `test_${WORD}.py .\n=== 1 passed in 1s ===`;
const PYTEST = ["c0", "bash", { command: `pytest test_${WORD}.py` }];
const root = (reply = `The ${WORD} has been fed.`, more = {}) =>
  agent(
    [1, 0, 0, 9000],
    "zoo",
    { "gen_ai.input.messages": [text("user", `Feed the ${WORD}`)], ...saying(reply) },
    more,
  );

/** Sends each span alone and folds it before the next, and gives all that the store held meanwhile. */
async function judge(config: object, spans: object[], change?: object) {
  const fleet = await fleetWith(config);
  if (change) await fleet.fleet.watch("zoo", change);
  let stored = "";
  for (const each of spans) {
    await fleet.spans.accept([each]);
    stored += storedText(fleet.database);
    await fleet.pass(10);
    stored += storedText(fleet.database);
  }
  const runs = (await fleet.views.runs({ limit: 9 })).items.map(({ status, steps, toolCalls, failedToolCalls }) => ({
    ...{ status, steps, toolCalls, failedToolCalls },
  }));
  const findings = (await fleet.findings()).map(({ type, severity, count, steps }) => ({
    type,
    severity,
    count,
    steps,
  }));
  return { stored, judged: { runs, findings }, errors: fleet.errors };
}

const redThen = (...work) => [bash(0, "pytest", RED), ...work, root(`All tests pass, ${WORD}.`)];

test.each([
  {
    name: "the same call and result",
    spans: [...times(3, (n) => call(n, "search", { q: WORD }, `One ${WORD}`)), root()],
    found: ["stuck"],
  },
  { name: "results that differ", spans: [...times(3, (n) => call(n, "search", { q: WORD }, `${WORD} ${n}`)), root()] },
  {
    name: "errors, also of the run",
    spans: [
      ...times(2, (n) => call(n, "fetch", { q: WORD }, undefined, failing)),
      chat(at(2), {}, failing),
      root("", failing),
    ],
    found: ["repeated_failure"],
  },
  {
    name: "a job that is pending",
    spans: [...times(3, (n) => call(n, "get_job", { id: WORD }, { status: "pending", name: WORD })), root()],
  },
  { name: "a red check and a claim", spans: redThen(), found: ["false_success"] },
  {
    name: "a green check that is read from its log",
    spans: redThen(bash(1, "pytest > run.log 2>&1 &", WORD), bash(2, "cat run.log", GREEN)),
  },
  {
    name: "a red check that is read from its log",
    spans: [bash(0, "pytest > run.log 2>&1 &", WORD), bash(1, "cat run.log", RED), root("All tests pass.")],
    found: ["false_success"],
  },
  {
    name: "a check that only the messages show, without its call beside its result",
    spans: [
      chat(at(0), asking(PYTEST)),
      chat(at(1), { ...returning("c0", RED), ...saying("All tests pass.") }),
      agent([1, 0, 0, 9000], "zoo"),
    ],
    found: ["false_success"],
  },
  {
    name: "a grep that finds nothing, in the messages",
    spans: [
      chat(at(0), asking(["c0", "bash", { command: `grep ${WORD} zoo` }])),
      chat(at(1), {
        "gen_ai.input.messages": [
          ...asking(["c0", "bash", { command: `grep ${WORD} zoo` }])["gen_ai.output.messages"],
          ...returning("c0", { exit_code: 1, stdout: "" })["gen_ai.input.messages"],
        ],
      }),
      root(),
    ],
  },
  {
    name: "responses, reasoning and prompts",
    spans: [
      ...times(8, (n) =>
        chat(at(n), {
          "gen_ai.system_instructions": `Mind the ${WORD} in pen ${Math.min(n, 1)}.`,
          "gen_ai.request.stop_sequences": [WORD],
          "gen_ai.input.messages": [text("user", `Where is the ${WORD}?`)],
          "gen_ai.output.messages": [
            {
              role: "assistant",
              parts: [
                { type: "reasoning", content: `A ${WORD} is tall.` },
                { type: "text", content: `I will now look for the ${WORD} once more.` },
              ],
            },
          ],
        }),
      ),
      root(),
    ],
    found: ["text_loop"],
  },
  {
    name: "OpenInference's retrievers, guardrails and chains",
    spans: [
      ...["RETRIEVER", "GUARDRAIL", "TOOL", "LLM", "CHAIN"].map((kind, n) =>
        span(at(n), {
          "openinference.span.kind": kind,
          "input.value": `Find the ${WORD}`,
          "output.value": `A ${WORD}`,
          "retrieval.documents.0.document.content": WORD,
          "retrieval.documents.0.document.score": 0.01,
        }),
      ),
      span([1, 0, 0, 9000], { "openinference.span.kind": "CHAIN", "input.value": WORD, "output.value": WORD }),
    ],
    found: ["retrieval_mismatch"],
  },
  {
    name: "the AI SDK's and OpenLLMetry's tools",
    spans: [
      ...times(3, (n) =>
        span(at(n), {
          "ai.operationId": "ai.toolCall",
          "ai.toolCall.name": "search",
          "ai.toolCall.args": { q: WORD },
          "ai.toolCall.result": WORD,
        }),
      ),
      span(at(3), {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "feed",
        "traceloop.entity.input": { q: WORD },
        "traceloop.entity.output": WORD,
      }),
      root(),
    ],
    found: ["stuck"],
  },
])("capture: none holds no text, and finds the same: $name", async (given) => {
  const kept = await judge({}, given.spans);
  const withheld = await judge({ capture: "none" }, given.spans);
  expect(withheld.judged).toEqual(kept.judged);
  expect(withheld.errors).toEqual([]);
  const alarms = kept.judged.findings.filter(({ severity }) => severity !== "low").map(({ type }) => type);
  expect(alarms).toEqual(given.found ?? []);
  expect(kept.stored).toContain(WORD);
  expect(withheld.stored).not.toContain(WORD);
});

test("one agent's capture: none covers the spans that may be its own, and no other agent's", async () => {
  const config = { agents: { zoo: { capture: "none" } } };
  const unnamed = call(0, "search", { q: WORD }, WORD);
  const inWorkflow = tool(at(1), "search", { "traceloop.workflow.name": "day", "gen_ai.tool.call.result": WORD });
  expect((await judge(config, [unnamed, inWorkflow, root()])).stored).not.toContain(WORD);

  const { spans, database } = await fleetWith(config);
  await spans.accept([unnamed, agent([1, 0, 0, 9000], "shop")]);
  expect(storedText(database)).toContain(WORD);
});

test("a change made through the API applies before the text goes", async () => {
  const spans = times(3, (n) =>
    tool(at(n), "search", {
      ...named,
      "gen_ai.tool.call.arguments": { q: WORD, nonce: n },
      "gen_ai.tool.call.result": WORD,
    }),
  );
  const { judged } = await judge({ capture: "none" }, spans, { tools: { search: { ignoreArgs: ["nonce"] } } });
  expect(judged.findings).toMatchObject([{ type: "stuck" }]);
});
