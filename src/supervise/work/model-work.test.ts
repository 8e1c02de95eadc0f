import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { startScriptedModel } from "../../../examples/scripted-model.mjs";
import { replyOf, startWork } from "../../../test/work-bench.js";
import { checkDefinition } from "../definition/check-definition.js";
import { endpointOf } from "./model-endpoint.js";
import { prepareWork } from "./work.js";

const SEARCH = { toolCalls: [{ name: "search", args: { q: "mug" } }] };
const checked = (more = {}) => checkDefinition({ name: "worker", model: "openai:gpt-5-mini", ...more });

beforeEach(() => void vi.stubEnv("OPENAI_API_KEY", "").stubEnv("OPENAI_BASE_URL", ""));
afterEach(() => void vi.unstubAllEnvs());

async function scripted(script) {
  const { baseUrl, requests, close } = await startScriptedModel(script);
  onTestFinished(close);
  return { local: { model: "llama3.2:3b", baseUrl }, requests };
}

test("an OpenAI model gets the key, the instructions and the payload", async () => {
  const { local, requests } = await scripted(["Two new mails."]);
  vi.stubEnv("OPENAI_API_KEY", "key-1\n").stubEnv("OPENAI_BASE_URL", local.baseUrl);
  expect(await replyOf({ model: "openai:gpt-5-mini", instructions: "Sum up." }, { mails: 2 })).toBe("Two new mails.");
  expect(requests).toMatchObject([
    {
      model: "gpt-5-mini",
      headers: { authorization: "Bearer key-1" },
      messages: [
        { role: "system", content: "Sum up." },
        { role: "user", content: '{"mails":2}' },
      ],
    },
  ]);
});

test("a local server needs no key, and never gets OpenAI's", async () => {
  const { local, requests } = await scripted(["Hello."]);
  vi.stubEnv("OPENAI_API_KEY", "key-1");
  await replyOf(local);
  await replyOf({ ...local, apiKey: "key-2" });
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([undefined, "Bearer key-2"]);
  expect(requests[0]).toMatchObject({ model: "llama3.2:3b", messages: [{ content: "A manual trigger has fired." }] });
});

test.each([
  ["https://api.openai.com/v1/", undefined, "key-1"],
  ["http://api.openai.com/v1", undefined, undefined],
  ["https://api.openai.com.example/v1", undefined, undefined],
  ["http://127.0.0.1:1/v1", "http://127.0.0.1:2/v1", undefined],
  ["http://127.0.0.1:2/other", "http://127.0.0.1:2/v1", "key-1"],
])("with the baseUrl %s and OPENAI_BASE_URL %s, the key is %s", (baseUrl, OPENAI_BASE_URL, apiKey) => {
  expect(endpointOf(checked({ baseUrl }), { OPENAI_API_KEY: "key-1", OPENAI_BASE_URL })).toEqual({ baseUrl, apiKey });
});

test("a missing key or tool program is an error before any run", async () => {
  await expect(prepareWork(checked())).rejects.toThrow("worker: model needs a key: set OPENAI_API_KEY or apiKey");
  await expect(prepareWork(checked({ baseUrl: "https://api.openai.com/v1" }))).rejects.toThrow("needs a key");
  await expect(prepareWork(checked({ apiKey: "k", tools: { a: { command: ["no-such-program"] } } }))).rejects.toThrow(
    'tools.a.command cannot run "no-such-program"',
  );
});

test("a server's error is asked for once, and told without the key", async () => {
  const { local, requests } = await scripted([{ status: 503, error: "No capacity for key-2." }]);
  await expect(replyOf({ ...local, apiKey: "key-2" })).rejects.toThrow(/answered 503: No capacity for \[key\]\.$/);
  expect(requests).toHaveLength(1);
});

test("a tool's program gets the arguments, and the model hears of its failure", async () => {
  const calls = [{ name: "repeat", args: { word: "mug" } }, { name: "broken" }];
  const { local, requests } = await scripted([{ toolCalls: calls }, "One tool failed."]);
  const parameters = { type: "object", properties: { word: { type: "string" } } };
  const tools = { repeat: { parameters, command: ["cat"] }, broken: { command: ["sh", "-c", "echo no >&2; exit 2"] } };
  expect(await replyOf({ ...local, tools })).toBe("One tool failed.");
  expect(requests[0].tools[0].function).toMatchObject({ name: "repeat", parameters });
  expect(requests[1].messages.slice(-2).map(({ content }) => content)).toEqual([
    '{"word":"mug"}',
    '"sh" exited with code 2: no',
  ]);
});

test("a looping model is nudged, blocked and stopped", async () => {
  const { local, requests } = await scripted([SEARCH]);
  const execute = vi.fn(() => []);
  const { reply, run } = await startWork({ ...local, tools: { search: { execute } } }, "Find a mug");
  await expect(reply).rejects.toMatchObject({ name: "GuardError", verdict: { action: "stop" } });
  const heard = requests.map(({ messages }) => messages.at(-1));
  expect(heard.map(({ role }) => role)).toEqual(["user", "tool", "tool", "user", "user", "tool", "tool"]);
  expect(heard[3].content).toContain("search");
  expect(heard[5].content).toContain("Telltale blocked this call");
  expect(execute).toHaveBeenCalledTimes(4);
  expect(run.classify().map(({ type }) => type)).toContain("stuck");
});

test("a model that heeds the nudge succeeds", async () => {
  const { local } = await scripted([SEARCH, SEARCH, SEARCH, "There are no mugs."]);
  expect(await replyOf({ ...local, tools: { search: { execute: () => [] } } })).toBe("There are no mugs.");
});

test("running out of steps fails the run", async () => {
  const { local, requests } = await scripted([SEARCH]);
  const definition = { ...local, maxSteps: 2, tools: { search: { execute: () => {} } } };
  await expect(replyOf(definition)).rejects.toThrow("still calling tools after 2 steps (maxSteps)");
  expect(requests).toHaveLength(2);
});

test("tokens count against the budget", async () => {
  const { local } = await scripted([{ ...SEARCH, usage: { inputTokens: 900, outputTokens: 200 } }]);
  const execute = vi.fn();
  const definition = { ...local, budget: { maxTokensPerRun: 1000 }, tools: { search: { execute } } };
  await expect(replyOf(definition)).rejects.toMatchObject({ name: "GuardError" });
  expect(execute).not.toHaveBeenCalled();
});

test("an abort ends a request that hangs", async () => {
  const { local, requests } = await scripted(() => new Promise(() => {}));
  const { reply, abort } = await startWork(local);
  await vi.waitFor(() => expect(requests).toHaveLength(1), { timeout: 30_000 });
  abort.abort(new Error("timed out"));
  await expect(reply).rejects.toThrow("timed out");
});
