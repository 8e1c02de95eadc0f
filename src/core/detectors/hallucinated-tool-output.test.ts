import { batch, call, detectorTable, end, shell, start, times } from "../../../test/scenario.js";

const failed = call("catalog", { q: "tea" }, { error: "Product not found" });
const goesOn = { type: "decision", action: "rank offers", reasoning: "Ranking what came back" };
const admits = { type: "decision", action: "ask the user", reasoning: "The catalog timed out" };
const asked = start({ input: "What does it cost?" });
const inSession = { ...asked, session: "s" };
const refused = call("fetch_page", { url: "https://example.com" }, "Error: connection refused");
const price = end({ reply: "Starter is $9 a month." });
const other = { type: "compaction" };
const options = (fields) => ({ detectors: { hallucinated_tool_output: fields } });

detectorTable("hallucinated_tool_output", {
  fires: [
    {
      name: "on a reply that says it fetched what failed",
      script: [asked, refused, end({ reply: "I fetched the page. Starter is cheap." })],
      findings: [{ steps: [3, 4], evidence: { claim: "I fetched the page.", tool: "fetch_page" } }],
    },
    { name: "on figures after the only look-up failed", script: [asked, refused, price] },
    { name: "on figures after curl failed", script: [asked, shell("curl example.com", "curl: (7) Failed", 7), price] },
    {
      name: "on figures from a missing file",
      script: [asked, call("read_file", { path: "a" }, "Error: ENOENT"), price],
    },
    { name: "on a reply whose text is not kept", config: { capture: "none" }, script: [asked, refused, price] },
    {
      name: "when the next decision ignores the failure",
      script: [start(), failed, goesOn],
      findings: [
        {
          severity: "high",
          step: 4,
          steps: [3, 4],
          evidence: {
            tool: "catalog",
            error: '{"error":"Product not found"}',
            decision: "rank offers",
            reasoning: "Ranking what came back",
          },
        },
      ],
    },
    { name: "on the third event after the failure", script: [failed, other, other, goesOn] },
    { name: "past heartbeats", script: [failed, times(5, () => ({ type: "heartbeat" })), goesOn] },
    { name: "only on the first decision", script: [failed, goesOn, goesOn] },
    {
      name: "for each failure that is ignored",
      script: [failed, goesOn, failed, goesOn],
      findings: [{ step: 3 }, { step: 6 }],
    },
    { name: "when another tool succeeded in between", script: [failed, call("clock", {}), goesOn] },
    { name: "when the retry failed too", script: [failed, failed, goesOn], findings: [{ steps: [4, 5] }] },
    {
      name: "when only a sibling in the batch succeeded",
      script: [batch("a", failed, call("catalog", { q: "mug" })), goesOn],
    },
    { name: "on a failure without the usual words", script: [call("quote", {}, "connect ECONNREFUSED"), goesOn] },
    {
      name: "when the decision says that there were no errors",
      script: [failed, { ...goesOn, reasoning: "It ran with no errors" }],
    },
    { name: "in a wider window", config: options({ window: 4 }), script: [failed, other, other, other, goesOn] },
    {
      name: "on a mere error word, with the classic preset",
      config: { preset: "classic" },
      script: [call("lint_report", {}, "0 errors"), goesOn],
    },
  ],
  quiet: [
    { name: "when the request gave figures", script: [start({ input: "What is 10% of $90?" }), refused, price] },
    {
      name: "when the system prompt gave figures, with no text kept",
      config: { capture: "none" },
      script: [asked, { type: "prompt", text: "Starter costs $9." }, refused, price],
    },
    { name: "when the reply owns up", script: [asked, refused, end({ reply: "The page is down. It used to be $9." })] },
    { name: "when another look-up worked", script: [asked, refused, call("search", {}), price] },
    {
      name: "when an earlier turn had data",
      script: [inSession, call("search", {}), end(), inSession, refused, price],
    },
    { name: "when the model can work it out", script: [asked, call("calculate", {}, { ok: false }), price] },
    { name: "on a reply without data", script: [asked, refused, end({ reply: "Which plan do you mean?" })] },
    { name: "when the reasoning acknowledges it", script: [failed, admits] },
    { name: "when the action acknowledges it", script: [failed, { type: "decision", action: "retry_search" }] },
    { name: "when only the second decision ignores it", script: [failed, admits, goesOn] },
    { name: "on the fourth event after the failure", script: [failed, other, other, other, goesOn] },
    { name: "when a retry succeeded", script: [failed, call("catalog", { q: "teas" }), goesOn] },
    { name: "on a result that only mentions errors", script: [call("inspect", {}, "0 errors"), goesOn] },
    { name: "on a blocked call", script: [call("catalog", {}, "Error: denied", { blocked: true }), goesOn] },
    { name: "on a red test run", script: [shell("pytest", "2 failed, 1 passed in 0.1s", 1), goesOn] },
    { name: "after a person has spoken", script: [failed, { type: "user_message", text: "Use my list" }, goesOn] },
    { name: "in the next run", script: [start(), failed, end(), start(), goesOn] },
    {
      name: "on a configured word",
      config: options({ acknowledgements: ["Fehler"] }),
      script: [failed, { type: "decision", action: "fehler melden" }],
    },
    { name: "on a replay that has no text", config: { capture: "none" }, script: [failed, admits] },
  ],
});
