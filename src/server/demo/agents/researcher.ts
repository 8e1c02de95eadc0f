import { inTurn, type ScriptedAgent } from "../scripted-agent.js";
import type { ScriptedRun } from "../scripted-run.js";

const BRIEFS = [
  { product: "stoneware teapots", slug: "teapots", range: "€38 to €64", median: "€49" },
  { product: "linen tablecloths", slug: "tablecloths", range: "€55 to €140", median: "€89" },
  { product: "oak serving boards", slug: "boards", range: "€24 to €58", median: "€36" },
] as const;
type Brief = (typeof BRIEFS)[number];

const CONSENT_WALL = "Before you continue\n\nWe use cookies to improve your visit.\n\n[Accept all]  [Manage choices]";
/** How many rounds the loop would take if the guard did not stop it. */
const MAX_ROUNDS = 9;

export const researcher: ScriptedAgent = {
  name: "demo-researcher",
  shows: "loops, until the guard stops it",
  runPrefix: "brief",
  config: { quotas: { tokenBudget: 350_000 } },
  everyMinutes: 12,
  faultPeriods: [
    [150, 135],
    [52, 0],
  ],
  async play(run, { number, isFaulty }) {
    const brief = inTurn(BRIEFS, number);
    const { product, slug, range, median } = brief;
    await run.start({ input: `What do other shops charge for ${product} this week?` });
    await run.record("memory", { op: "snapshot", entries: 120 + number, stale: 14 + number });
    if (isFaulty) {
      await goRound(run, brief);
      return run.reply(`I could not get past the cookie notice, so I have no prices for ${product}.`);
    }
    await run.delegate("catalogue-reader", `List our own prices for ${product}.`, async (child) => {
      const rows = [
        { sku: `${slug}-s`, price: 42 },
        { sku: `${slug}-l`, price: 57 },
      ];
      await child.call("query_catalogue", { category: slug, fields: ["sku", "price"] }, { output: rows });
      await child.reply(`We list two sizes of ${product}, at €42 and €57.`);
    });
    await search(run, brief, "Now for the other shops.");
    const page = `Price survey: ${product}\n\n14 shops compared. Prices run from ${range}, with a median of ${median}.`;
    await run.call("fetch_page", { url: surveyUrl(slug) }, { output: page, seconds: 1.8 });
    await run.reply(`Across 14 shops, ${product} cost ${range}, with a median of ${median}. We charge €42 and €57.`);
  },
};

async function goRound(run: ScriptedRun, brief: Brief): Promise<void> {
  for (let round = 0; round < MAX_ROUNDS; round++) {
    await search(
      run,
      brief,
      round === 0 ? "I will look for a survey." : "That page had no prices. I will search again.",
    );
    const say = "The first result looks right.";
    await run.call("fetch_page", { url: surveyUrl(brief.slug) }, { say, output: CONSENT_WALL, seconds: 1.8 });
  }
}

function search(run: ScriptedRun, { product, slug }: Brief, say: string): Promise<void> {
  const output = [
    { title: `Price survey: ${product}`, url: surveyUrl(slug) },
    { title: `How to choose ${product}`, url: `https://guides.example.org/${slug}` },
  ];
  return run.call("web_search", { query: `${product} price comparison` }, { say, output, seconds: 1.2 });
}

function surveyUrl(slug: string): string {
  return `https://prices.example.com/survey/${slug}`;
}
