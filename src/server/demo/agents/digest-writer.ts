import { inTurn, type ScriptedAgent } from "../scripted-agent.js";

const PROMPT = "You write a short digest of new product reviews for the shop's team. Name anything that needs action.";
/** The cause of the trouble, for a visitor to find in the timeline. */
const TERSE_PROMPT = `${PROMPT} Do not repeat anything that a review already says.`;

const NEWS = [
  { product: "Mug set of 4, slate", stars: 2, text: "The glaze is lovely, but one mug came chipped." },
  { product: "Oak serving board", stars: 5, text: "Heavier than I expected, in a good way." },
  { product: "Linen tablecloth", stars: 3, text: "It shrank by a hand's width in the first wash." },
] as const;

export const digestWriter: ScriptedAgent = {
  name: "demo-digest-writer",
  shows: "answers with nothing",
  runPrefix: "digest",
  config: { quotas: { tokenBudget: 300_000 } },
  everyMinutes: 10,
  faultPeriods: [[64, 0]],
  async play(run, { number, isFaulty }) {
    const [first, second] = [inTurn(NEWS, number), inTurn(NEWS, number + 1)];
    await run.start({ trigger: "schedule" });
    await run.record("prompt", { text: isFaulty ? TERSE_PROMPT : PROMPT });
    await run.call("list_reviews", { after: 9100 + 2 * number }, { output: [first, second] });
    await run.record("memory", { op: "write", key: "last-review" });
    const lines = [first, second].map(({ product, stars, text }) => `- ${product}, ${stars} stars: ${text}`);
    await run.reply(isFaulty ? "" : `Two new reviews.\n${lines.join("\n")}`);
  },
};
