import { call, detectorTable, end, start, times } from "../../../test/scenario.js";

const SORRY = "I am sorry, could you give me your order number?";
const turn = (input: string, reply = SORRY, work: object = [], fields = {}) => [
  start({ session: "s", input, ...fields }),
  work,
  end({ reply }),
];
const turns = (count: number, reply = SORRY, work = (_n: number): object => []) =>
  times(count, (n) => turn(`Message ${n}`, reply, work(n)));

detectorTable("same_reply", {
  fires: [
    { name: "on the fourth message", script: turns(4), findings: [{ count: 4 }] },
    { name: "past look-ups", script: turns(4, SORRY, (n) => call("get_order", { id: n })) },
    { name: "under capture: none", config: { capture: "none" }, script: turns(4) },
    {
      name: "past a run that failed",
      script: [turns(3), start({ session: "s" }), end({ status: "error" }), turn("?")],
    },
    {
      name: "within one run",
      config: { capture: "none" },
      script: times(5, (n) => [
        { type: "user_message", text: `Message ${n}` },
        { type: "model_response", text: SORRY },
      ]),
    },
  ],
  quiet: [
    { name: "on three messages", script: turns(3) },
    { name: "on one message again and again", script: times(6, () => turn("Is it there yet?")) },
    { name: "on many people", script: times(6, (n) => turn(`Hello ${n}`, SORRY, [], { session: `s${n}` })) },
    { name: "when another reply comes between", script: [turns(3), turn("Well?", "It has shipped."), turn("When?")] },
    { name: "on a label", script: turns(6, "positive") },
    { name: "on JSON", script: turns(6, '{"sentiment": "positive", "isSpam": false}') },
    {
      name: "on the confirmation of each new change",
      script: turns(6, "I have added that to your list.", (n) => call("remember", { item: n })),
    },
    { name: "on a reply that is meant to be fixed", config: { health: { silentReplies: [SORRY] } }, script: turns(6) },
    { name: "on runs that nobody asked for", script: times(6, () => [start({ session: "s" }), end({ reply: SORRY })]) },
  ],
});
