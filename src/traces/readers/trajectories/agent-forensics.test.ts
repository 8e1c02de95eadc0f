import { describe, expect, it } from "vitest";
import { readTrace } from "../../../../test/read-trace.js";

const entry = (event_type, action, input_data = {}, output_data = {}, agent_id = "clerk") => ({
  timestamp: "2026-05-01T10:00:00.250000+00:00",
  event_type,
  agent_id,
  action,
  input_data,
  output_data,
  reasoning: "Because,\nwell.",
});
const SESSION = [
  entry("prompt_state", "prompt_state", { system_prompt: "File things." }),
  entry("context_injection", "context:wiki", { similarity_score: 0.4 }),
  entry("llm_call_start", "llm_call"),
  entry("llm_call_end", "llm_response", {}, { response: "Filing." }),
  entry("decision", "file_form", { form: 7 }),
  entry("guardrail_block", "guardrail:shred", { intent: "tidy" }),
  entry("tool_call_start", "tool:file", { form: 7 }),
  entry("tool_call_end", "tool_result", {}, { result: "filed" }),
  entry("handoff", "handoff:clerk→boss", { to_agent: "boss" }),
  entry("final_decision", "agent_finish", {}, { response: "Filed." }),
];
const read = async (events) => (await readTrace({ events, failures: [] })).events;

function csv(entries, delimiter = ",") {
  const cell = (value) => `"${(typeof value === "string" ? value : JSON.stringify(value)).replaceAll('"', '""')}"`;
  const rows = entries.map((each, index) => [index + 1, ...Object.values(each).map(cell)]);
  return [["#", ...Object.keys(entries[0])], ...rows].map((row) => `${row.join(delimiter)}\r\n`).join("");
}

describe("Agent Forensics exports", () => {
  it("translates each kind of event", async () => {
    expect(await read(SESSION)).toMatchObject([
      { type: "run_start", agent: "clerk", run: "run-1", time: Date.UTC(2026, 4, 1, 10, 0, 0, 250) },
      { type: "prompt", text: "File things." },
      { type: "retrieval", source: "wiki", score: 0.4 },
      { type: "model_response", text: "Filing." },
      { type: "decision", action: "file_form", reasoning: "Because,\nwell.", input: { form: 7 } },
      { type: "guardrail", action: "shred", allowed: false, intent: "tidy" },
      { type: "tool_call", tool: "file", args: { form: 7 } },
      { type: "tool_result", output: "filed" },
      { type: "handoff", to: "boss" },
      { type: "run_end", status: "ok", reply: "Filed." },
    ]);
  });

  it("takes an error for the result of an open call, and for nothing else", async () => {
    const failure = entry("error", "tool_error", {}, { error: "jam" });
    const events = await read([entry("tool_call_start", "tool:print"), failure, failure]);
    expect(events.slice(2)).toMatchObject([
      { type: "tool_result", ok: false },
      { type: "error", message: "jam" },
    ]);
  });

  it("gives each agent a run, and opens another after a final decision", async () => {
    const events = await read([
      entry("decision", "a"),
      entry("decision", "b", {}, {}, "boss"),
      SESSION.at(-1),
      entry("decision", "c"),
    ]);
    expect(events.filter(({ type }) => type === "decision").map(({ run }) => run)).toEqual(["run-1", "run-2", "run-3"]);
  });

  it.each([
    ["as exported", csv(SESSION), 2],
    ["with semicolons, a title and empty rows", `\ufeffMay export\r\n\r\n${csv(SESSION, ";")};;;\r\n`, 4],
    ["as UTF-16 with tabs", Buffer.from(`\ufeff${csv(SESSION, "\t")}`, "utf16le"), 2],
  ])("reads the CSV %s like the JSON", async (_name, content, firstLine) => {
    const { events, places, problems } = await readTrace(content, { name: "trace.csv" });
    expect(problems).toEqual([]);
    expect(events).toEqual(await read(SESSION));
    expect(places.slice(1, 3)).toEqual([{ line: firstLine }, { line: firstLine + 2 }]);
  });

  it("reports a row with too many cells or an open quote, and keeps the others", async () => {
    const content = `${csv(SESSION.slice(0, 1))}2,,decision,clerk,a,{},{},so,there\n3,,decision,clerk,"b`;
    const { events, problems } = await readTrace(content);
    expect(events).toHaveLength(2);
    expect(problems).toMatchObject([
      { line: 4, message: expect.stringContaining("9 cells") },
      { line: 5, message: expect.stringContaining("quote") },
    ]);
  });

  it("keeps the events and warns once when times are in a local form", async () => {
    const { events, warnings } = await readTrace(
      csv(SESSION.map((each) => ({ ...each, timestamp: "01/05/2026 10:00" }))),
    );
    expect(events).toHaveLength(10);
    expect(warnings).toMatchObject([{ message: expect.stringContaining("01/05/2026") }]);
  });
});
