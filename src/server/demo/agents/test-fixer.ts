import { inTurn, type ScriptedAgent } from "../scripted-agent.js";
import type { ScriptedRun } from "../scripted-run.js";
import { type FailedTest, runTests } from "./test-run.js";

const BUGS = [
  {
    task: "Free shipping does not apply at exactly €50. Fix it.",
    module: "src/cart/shipping",
    before: "return subtotal > FREE_FROM ? 0 : FLAT_RATE;",
    after: "return subtotal >= FREE_FROM ? 0 : FLAT_RATE;",
    failed: { title: "is free from €50", expected: "0", received: "4.95" },
  },
  {
    task: "Coupon codes typed in lower case are refused. Fix it.",
    module: "src/cart/coupons",
    before: "return COUPONS.get(code);",
    after: "return COUPONS.get(code.toUpperCase());",
    failed: { title: "ignores case", expected: "0.1", received: "undefined" },
  },
] as const;

const TOTALS = "src/cart/totals";
/** No guess can help: the cause is in another file. */
const GUESSES = [
  { code: "Math.round(net * rate * 100) / 100", why: "", sums: ["19.98", "7.13"] },
  { code: "Math.ceil(net * rate * 100) / 100", why: "It is a cent short, so I will round up.", sums: ["20", "7.16"] },
  { code: "Number((net * rate).toFixed(2))", why: "Now it is a cent over. toFixed may do.", sums: ["19.98", "7.14"] },
  { code: "Math.floor(net * rate * 100 + 0.5) / 100", why: "I will round half up by hand.", sums: ["19.97", "7.13"] },
  { code: "Math.round((net * rate + 1e-9) * 100) / 100", why: "It may be float error.", sums: ["19.98", "7.12"] },
  { code: "Math.round(net * 100 * rate) / 100", why: "The order of the factors may matter.", sums: ["20.01", "7.14"] },
  { code: "Math.trunc(net * rate * 100) / 100", why: "The tests may expect truncation.", sums: ["19.96", "7.11"] },
] as const;

export const testFixer: ScriptedAgent = {
  name: "demo-test-fixer",
  shows: "thrashes on two red tests",
  runPrefix: "fix",
  config: { quotas: { tokenBudget: 180_000 } },
  everyMinutes: 13,
  faultPeriods: [[58, 0]],
  async play(run, { number, isFaulty }) {
    if (isFaulty) return thrash(run);
    const { task, module, before, after, failed } = inTurn(BUGS, number);
    await run.start({ input: task });
    await runTests(run, `${module}.test.ts`, [failed], "First I will see it fail.");
    await run.call("read_file", { path: `${module}.ts` }, { output: `  ${before}\n`, seconds: 0.1 });
    await edit(run, module, before, after, "That line is the cause.");
    await runTests(run, `${module}.test.ts`, []);
    await run.reply(`Fixed in ${module}.ts. All 48 tests pass.`);
  },
};

async function thrash(run: ScriptedRun): Promise<void> {
  await run.start({ input: "Cart totals are a cent off since the VAT change. Make the tests pass." });
  let code: string = GUESSES[0].code;
  const output = `export function withVat(net: number, rate: number): number {\n  return ${code};\n}\n`;
  await run.call("read_file", { path: `${TOTALS}.ts` }, { output, seconds: 0.1 });
  for (const guess of GUESSES) {
    if (guess.code !== code) await edit(run, TOTALS, code, guess.code, guess.why);
    code = guess.code;
    const failed: FailedTest[] = [
      { title: "adds VAT to three lines", expected: "19.99", received: guess.sums[0] },
      { title: "adds VAT after a coupon", expected: "7.15", received: guess.sums[1] },
    ];
    await runTests(run, `${TOTALS}.test.ts`, failed);
  }
  await run.reply("Two tests in totals.test.ts still fail. I tried six ways of rounding, and none gives their sums.");
}

function edit(run: ScriptedRun, module: string, before: string, after: string, say: string): Promise<void> {
  const path = `${module}.ts`;
  return run.call("edit_file", { path, old: before, new: after }, { say, output: `Edited ${path}.`, seconds: 0.1 });
}
