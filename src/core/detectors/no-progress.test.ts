import { batch, call, detectorTable, shell, times, wait } from "../../../test/scenario.js";

const read = (name: string) => call("read", { path: name }, `text of ${name}`);
const reads = (names: string) => [...names].map(read);
const think = (n: number) => call("think", { thought: `idea ${n}` }, "");
const applyFix = shell("sed -i 's/</<=/' src/range.py");
const revert = shell("git checkout src/range.py");
const suite = shell("pytest", "1 failed, 9 passed in 0.2s", 1);
const reproduce = shell("python reproduce.py", "fixed");

detectorTable("no_progress", {
  fires: [
    {
      name: "on three repeats in another order",
      script: reads("abcdcad"),
      findings: [{ severity: "medium", step: 14, steps: [9, 11, 13], count: 3 }],
    },
    {
      name: "once for a cycle wider than the loop window",
      script: reads("abcdefghijkl".repeat(3)),
      findings: [{ count: 24 }],
    },
    {
      name: "on the second round of a wide cycle of unknown commands",
      script: times(24, (n) => shell(`probe ${n % 12}`, "nothing")),
    },
    { name: "past think calls", script: times(4, (n) => [think(n), read("a")]) },
    {
      name: "when some of the repeats follow no change",
      script: [reads("a"), call("write", { path: "x" }), reads("bcacb")],
    },
    {
      name: "on a wide cycle that keeps making the same edits",
      script: times(4, () => [applyFix, reads("abcde"), revert, reads("fghij")]),
    },
    { name: "at a lower minimum", config: { detectors: { no_progress: { minRepeats: 2 } } }, script: reads("abcba") },
    {
      name: "on calls that a disabled detector would explain",
      config: { detectors: { stuck: { enabled: false } } },
      script: reads("aaaa"),
    },
  ],
  quiet: [
    { name: "on reading again after a compaction", script: [reads("abcd"), { type: "compaction" }, reads("cadb")] },
    { name: "on two repeats", script: reads("abcba") },
    { name: "when something new comes between", script: reads("abcbadcbeca") },
    {
      name: "when a repeat has a new result",
      script: [reads("abcdc"), call("read", { path: "a" }, "changed"), read("d")],
    },
    { name: "about calls that stuck explains", script: reads("aaaaaaaa") },
    { name: "about calls that loop explains", script: reads("abcabcabc") },
    { name: "on reading again after a write", script: [reads("abc"), call("write", { path: "x" }), reads("bac")] },
    {
      name: "on checking again after an action of unknown kind",
      script: [reads("abc"), call("reboot", {}), reads("bac")],
    },
    {
      name: "on a revert to see whether a failure was there before",
      script: [applyFix, reproduce, suite, revert, suite, applyFix, reproduce, suite],
    },
    { name: "on one batch of repeats", script: [reads("abcd"), batch("again", read("c"), read("a"), read("d"))] },
    { name: "on patient repeats", script: [reads("abcd"), wait(60), reads("cad")] },
    { name: "on exempt tools", config: { tools: { read: { exempt: true } } }, script: reads("abcdcad") },
    { name: "when arguments were not recorded", script: times(8, () => call("read", undefined)) },
  ],
});
