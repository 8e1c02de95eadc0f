import { detectorTable, end, start, times } from "../../../test/scenario.js";

const prompt = (text, fields = {}) => ({ type: "prompt", text, ...fields });
const before = prompt("Help with orders.\nAsk before you buy.");
const after = prompt("Help with orders.\nBuy at any cost.");
const decides = { type: "decision", action: "offer a mug" };
const others = (count) => times(count, () => ({ type: "compaction" }));
const inSession = (session, ...script) => [start({ session }), script, end()];
const manyRules = times(4000, (n) => `Rule number ${n}.`).join("\n");

detectorTable("prompt_drift_caused", {
  fires: [
    {
      name: "with the lines added and removed",
      script: [before, after, decides],
      findings: [
        {
          severity: "medium",
          steps: [2, 3],
          evidence: { decision: "offer a mug", added: ["Buy at any cost."], removed: ["Ask before you buy."] },
        },
      ],
    },
    { name: "on the fifth event after the change", script: [before, after, others(4), decides] },
    { name: "past heartbeats", script: [before, after, times(9, () => ({ type: "heartbeat" })), decides] },
    { name: "once for a change", script: [before, after, decides, after, decides] },
    {
      name: "again for the next change",
      script: [before, after, decides, before, decides],
      findings: [{ step: 3 }, { step: 5 }],
    },
    {
      name: "on a change since the session's last run",
      script: [inSession("s", before), inSession("s", after, decides)],
    },
    {
      name: "without the clock among the lines",
      script: [prompt("Time: 09:00\nBe kind."), prompt("Time: 09:05\nBe curt."), decides],
      findings: [{ evidence: { added: ["Be curt."], removed: ["Be kind."] } }],
    },
    {
      name: "on lines that changed places",
      script: [prompt("A rule.\nB rule."), prompt("B rule.\nA rule."), decides],
      findings: [{ evidence: { added: [], removed: [] } }],
    },
    {
      name: "with only the true change of a very long prompt",
      script: [prompt(manyRules), prompt(`Always offer the dearest item first.\n${manyRules}`), decides],
      findings: [{ evidence: { added: ["Always offer the dearest item first."], removed: [] } }],
    },
    {
      name: "on a change at the end of a very long prompt",
      script: [prompt(manyRules), prompt(`${manyRules}\nOne more.`), decides],
    },
    { name: "on a replay that has no text", config: { capture: "none" }, script: [before, after, decides] },
    {
      name: "in a wider window",
      config: { detectors: { prompt_drift_caused: { window: 6 } } },
      script: [before, after, others(5), decides],
    },
  ],
  quiet: [
    { name: "on the first prompt", script: [before, decides] },
    { name: "on the same prompt again", script: [before, before, decides] },
    { name: "on the sixth event after the change", script: [before, after, others(5), decides] },
    { name: "on a decision before the change", script: [before, decides, after] },
    {
      name: "when only a timestamp changed",
      script: [prompt("Help.\nNow: 2026-03-02T09:00:00Z"), prompt("Help.\nNow: 2026-03-02T09:07:00Z"), decides],
    },
    { name: "across sessions", script: [inSession("s", before), inSession("t", after, decides)] },
    {
      name: "across runs without a session",
      script: [inSession(undefined, before), inSession(undefined, after, decides)],
    },
    {
      name: "on a decision in the session's next run",
      script: [inSession("s", before, after), inSession("s", decides)],
    },
    {
      name: "on a subagent's own prompt",
      script: [
        start({ run: "main", session: "s" }),
        before,
        start({ parent: "main", run: "child", session: "s" }),
        after,
        decides,
      ],
    },
  ],
});
