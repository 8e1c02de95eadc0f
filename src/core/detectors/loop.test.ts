import { batch, call, detectorTable, shell, times, wait } from "../../../test/scenario.js";

const read = (name: string) => call("read", { path: name }, `text of ${name}`);
const reads = (names: string) => [...names].map(read);
const unanswered = (names: string) => [...names].map((path) => ({ type: "tool_call", tool: "read", args: { path } }));

detectorTable("loop", {
  fires: [
    {
      name: "on A B A B",
      script: reads("abab"),
      findings: [{ severity: "medium", step: 8, steps: [1, 3, 5, 7], count: 2, evidence: { repeats: 2 } }],
    },
    {
      name: "once while the loop goes on, since A B and B A are one",
      script: reads("abababa"),
      findings: [{ count: 3 }],
    },
    { name: "on a sequence with a repeat inside", script: reads("aabaab") },
    { name: "on a sequence that fills half the window", script: reads("abcdefghij".repeat(2)) },
    {
      name: "on a longer one in a wider window",
      config: { health: { loopWindow: 22 } },
      script: reads("abcdefghijk".repeat(2)),
    },
    { name: "for each of two different loops", script: reads("ababcdcd"), findings: [{ step: 8 }, { step: 16 }] },
    { name: "on the fourth call when no call has a result", script: unanswered("abab"), findings: [{ step: 4 }] },
    {
      name: "on an edit and its undoing",
      script: times(2, () => [call("edit", { path: "a.ts", to: 1 }), call("edit", { path: "a.ts", to: 0 })]),
    },
    { name: "on a batch that is sent a third time", script: times(3, (n) => batch(`b${n}`, read("a"), read("b"))) },
    {
      name: "in whatever order a batch's results arrive",
      script: times(3, (n) => {
        const [first, second, ...results] = batch(`b${n}`, read("a"), read("b"));
        return [first, second, n === 1 ? results.reverse() : results];
      }),
    },
    {
      name: "on polls of a finished job, with sleeps between",
      untimed: true,
      script: times(2, () => [shell("ci status", "status: completed"), shell("sleep 2")]),
    },
  ],
  quiet: [
    { name: "on A B A", script: reads("aba") },
    { name: "on calls that are all alike", script: reads("aaaaaa") },
    { name: "when the rounds are not back to back", script: reads("abcab") },
    { name: "on a sequence wider than half the window", script: reads("abcdefghijk".repeat(2)) },
    { name: "below a higher minimum of rounds", config: { health: { loopMinRepeats: 3 } }, script: reads("ababa") },
    {
      name: "while one member brings news",
      script: times(6, (n) => [call("tail", {}, `line ${n}`), shell("sleep 5")]),
    },
    { name: "on a batch that is sent twice", script: times(2, (n) => batch(`b${n}`, read("a"), read("b"))) },
    { name: "on patient rounds", script: times(8, () => [reads("ab"), wait(45)]) },
    {
      name: "on polls with long stated sleeps",
      untimed: true,
      script: times(8, () => [shell("ci status"), shell("sleep 1m")]),
    },
    {
      name: "on polls with a tool that waits",
      untimed: true,
      script: times(8, () => [call("job_status", {}), call("wait", { seconds: 60 })]),
    },
    { name: "after a person has spoken", script: [reads("aba"), { type: "user_message", text: "go on" }, read("b")] },
  ],
});
