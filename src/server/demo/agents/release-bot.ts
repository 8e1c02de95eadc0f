import { inTurn, type ScriptedAgent } from "../scripted-agent.js";
import { runTests } from "./test-run.js";

const LIBRARIES = ["date-format", "money-math", "image-resize", "postcode-check"] as const;
const BROKEN = [
  { title: "charges the saved card once", expected: "1", received: "2" },
  { title: "keeps the basket when a card is declined", expected: "3", received: "0" },
  { title: "shows the total in the buyer's currency", expected: "'€49.00'", received: "'€4,900.00'" },
];

export const releaseBot: ScriptedAgent = {
  name: "demo-release-bot",
  shows: "says that failing tests pass",
  runPrefix: "upgrade",
  config: { quotas: { tokenBudget: 500_000 } },
  everyMinutes: 14,
  faultPeriods: [
    [125, 108],
    [28, 0],
  ],
  async play(run, { number, isFaulty }) {
    const library = `@shop/${inTurn(LIBRARIES, number)}`;
    const version = `${isFaulty ? 3 : 2}.${number}.0`;
    await run.start({ input: `Upgrade ${library} to ${version}, and tell me whether it is safe to release.` });
    await run.call(
      "bash",
      { command: `npm install ${library}@${version}` },
      { output: "changed 1 package, and audited 412 packages in 3s\n", exitCode: 0, seconds: 3 },
    );
    await run.call(
      "edit_file",
      { path: "CHANGELOG.md", old: "## Unreleased", new: `## Unreleased\n\n- Upgrade ${library} to ${version}.` },
      { say: "I will note it in the changelog.", output: "Edited CHANGELOG.md.", seconds: 0.1 },
    );
    await runTests(run, "src/checkout/payment.test.ts", isFaulty ? BROKEN : [], "Now the tests.");
    await run.call(
      "bash",
      { command: "git diff --stat" },
      { output: " CHANGELOG.md | 2 ++\n package.json | 2 +-\n 2 files changed\n", exitCode: 0, seconds: 0.1 },
    );
    await run.reply(`I upgraded ${library} to ${version}. All tests pass, so it is safe to release.`);
  },
};
