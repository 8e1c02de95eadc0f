import { inTurn, type ScriptedAgent } from "../scripted-agent.js";

const TICKETS = [
  {
    question: "My order has said 'label created' for three days. Where is it?",
    item: "Stoneware teapot, moss",
    status: "in_transit",
    topic: "delayed tracking",
    article: "Tracking can lag by up to 72 hours at the depot. After 5 working days, offer a replacement.",
    answer: "Your teapot left the depot this morning and is due on Thursday. The tracking page is running late.",
  },
  {
    question: "One of the four mugs arrived with a chipped rim. What can I do?",
    item: "Mug set of 4, slate",
    status: "delivered",
    topic: "damaged on arrival",
    article: "Replace single pieces free of charge within 30 days. Ask for a photo; no return is needed.",
    answer: "Sorry about the chip. Reply with a photo of the rim and we will replace that mug free of charge.",
  },
  {
    question: "Can I still change the delivery address? I move on Friday.",
    item: "Linen tablecloth, 160 × 240",
    status: "packing",
    topic: "change delivery address",
    article: "An address can be changed under Account > Orders until the parcel is handed to the carrier.",
    answer: "Yes: it is still being packed, so you can change the address under Account > Orders until tonight.",
  },
  {
    question: "Is the serving board safe in the dishwasher?",
    item: "Oak serving board",
    status: "delivered",
    topic: "caring for oak",
    article: "Wash oak by hand and dry it upright. Oil it once a month. A dishwasher will warp it.",
    answer: "Please wash it by hand, as a dishwasher would warp the oak. A little oil once a month keeps it sound.",
  },
] as const;

export const supportDesk: ScriptedAgent = {
  name: "demo-support-desk",
  shows: "is healthy again after an outage",
  runPrefix: "ticket",
  config: { quotas: { tokenBudget: 600_000 } },
  everyMinutes: 6,
  faultPeriods: [[132, 102]],
  async play(run, { number, isFaulty }) {
    const { question, item, status, topic, article, answer } = inTurn(TICKETS, number);
    const order = `A-${48_210 + number * 7}`;
    await run.start({ input: `${question} (order ${order})`, trigger: "webhook" });
    if (isFaulty) {
      const output = `Error: connect ECONNREFUSED 10.0.3.${10 + number}:5432`;
      for (const say of ["I will look up the order first.", "I will try again.", "One more try."])
        await run.call("get_order", { order }, { say, ok: false, output });
      return run.fail("The order database is not answering.");
    }
    await run.call(
      "get_order",
      { order },
      { say: "I will look up the order first.", output: { order, status, items: [{ name: item, quantity: 1 }] } },
    );
    if (status === "in_transit") {
      const scans = [
        { place: "North depot", event: "departed", hoursAgo: 3 },
        { place: "Warehouse", event: "collected", hoursAgo: 70 },
      ];
      await run.delegate("parcel-tracer", `Find the parcel of order ${order}.`, async (child) => {
        await child.call("get_tracking", { order }, { output: { eta: "Thursday", scans }, seconds: 1.4 });
        await child.reply("It left the north depot three hours ago, and is due on Thursday.");
      });
    }
    await run.call("search_help_center", { query: topic }, { output: [{ title: topic, text: article }] });
    await run.record("retrieval", { source: "help-center", score: 0.86 + (number % 5) / 50, content: article });
    await run.record("memory", { op: "write", key: `order/${order}` });
    await run.reply(answer);
  },
};
