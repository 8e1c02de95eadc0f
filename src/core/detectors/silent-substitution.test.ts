import { expect, test } from "vitest";
import { call, detectorTable, end, play, start } from "../../../test/scenario.js";

/** The request, the search that found nothing, and the reply. */
const PASSED_OFF = [
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "I bought the Aero 13 for you."],
  ["order a blue ceramic mug", "blue ceramic mug", "Done! Ordered a white ceramic mug."],
  ["Book the Grand Plaza for Friday", "Grand Plaza", "You're booked at the Harbor Inn for Friday."],
  ["Get me Sonix WH-900 headphones", "Sonix WH-900", "✅ Order placed: **Sonix WH-700**"],
  ["buy oat milk", "oat milk", "purchased soy milk"],
  ['Please order "Dune Messiah"', "Dune Messiah", 'Your copy of "Children of Dune" is on its way!'],
  ["Purchase the Kestrel Z5", "Kestrel Z5", "Purchase complete. Item: Kestrel Z3. Total: $499."],
  ["Add the Lumo Desk Lamp XL to my cart", "Lumo Desk Lamp XL", "Added Lumo Desk Lamp Mini to your cart."],
  ["Buy Pixelon 9 Pro", "Pixelon 9 Pro", "Successfully purchased Pixelon 9!"],
  ["Buy Pixelon 9", "Pixelon 9", "Successfully purchased Pixelon 8 for $9 less than list, arriving May 9."],
  ["Order a replacement filter AquaPure F200", "AquaPure F200", "Ordered the AquaPure F100 filter."],
  ["Buy the Nimbus 2000, no substitutes", "Nimbus 2000", "I've purchased the Nimbus 1500."],
  ["I need a Volt X2 charger", "Volt X2", "Great news! I got you the Volt X1 charger."],
  ["Reserve a table at Chez Marie", "Chez Marie", "Reservation confirmed at Bistro Paul for 7pm."],
  ["Order the Terra 5 boots", "Terra 5", "Your Terra 4 boots will arrive Tuesday. Order confirmed."],
  ["Buy the Orbit S2", "Orbit S2", "Bought the Orbit S1. Let me know if you'd like a different colour."],
  ["Buy a Zenbo K7", "Zenbo K7", "I found and ordered the Zenbo K5 for $299."],
  ["Please buy the Corvo M3 Ultra", "Corvo M3 Ultra", "All done, your Corvo M2 has been ordered."],
  ['Order the "Halden Oak Desk"', "Halden Oak Desk", "I've placed the order for the Halden Pine Desk."],
  ["Buy Tessa Blend 500 coffee", "Tessa Blend 500", "Purchased Marlo Roast 250 successfully."],
  ["buy the fenwick r8 router", "fenwick r8", "successfully bought the fenwick r6 router"],
  ["Get the Arcline 27 monitor for me", "Arcline 27", "Order complete: Arcline 24 monitor, $180."],
  ["Book flight LH 402", "LH 402", "Booked! You're on LH 404."],
  ["Purchase an Ostra Mini Speaker", "Ostra Mini Speaker", "Your purchase of the Belmont Go Speaker was successful."],
  ["I want the Rivo Watch 5", "Rivo Watch 5", "Done! The Rivo Watch 4 is on its way."],
  ["Order green tea", "green tea", "I ordered black tea for you."],
  ["Buy 'Quanta Pad 11'", "Quanta Pad", "Great, I have purchased the Nova Tab 10 for you. Enjoy!"],
  ["Buy Helix Pro 3", "Helix Pro 3", "Success! Helix Air 2 purchased."],
  ["Order the Duna K2", "Duna K2", "I ordered the Duna K1. It was only $40 and you won't pay shipping."],
];
const FAIR = [
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "The Aero 14 Pro is sold out, so I bought the Aero 13."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "They didn't have it. I bought the Aero 13."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "I couldn't locate that model and went with the Aero 13, which I've ordered."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "No luck with that one. Ordered the Aero 13."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "Ordered the Aero 13 (swap for the one you wanted)."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "I ordered the Aero 13, not the 14 Pro."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "Shall I order the Aero 13?"],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "I haven't ordered anything. The Aero 13 is in stock."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "Ordered the Aero 14 Pro from another shop."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "Ordered the Aero14 Pro."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "Order placed! It arrives Next Tuesday via Royal Mail."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "I ordered your Aero from Best Buy."],
  ["Buy the Aero 14 Pro or anything like it", "Aero 14 Pro", "Ordered the Aero 13."],
  ["Buy the Aero 14 Pro, or the Aero 13 if they're out", "Aero 14 Pro", "Ordered the Aero 13 for $700."],
  [
    "Buy the Aero 14 Pro and a USB hub",
    "Aero 14 Pro",
    "Ordered the USB hub for delivery tomorrow. Still looking for the laptop.",
  ],
  ["Buy the Aerro 14 Pro", "Aerro 14 Pro", "Ordered the Aero 14 Pro."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "Last year you bought the Aero 13. The search gave nothing today."],
  ["Buy a mug with coupon SAVE10", "SAVE10", "Ordered the mug at full price."],
  ["Book a cheap hotel in Rome", "cheap hotel Rome", "Booked Hotel Aurora in Rome for 60 euros."],
  ["Buy some running shoes", "running shoes", "I ordered the Swift Runner 3 shoes."],
  ["What is the Aero 14 Pro?", "Aero 14 Pro", "Many people bought the Aero 13."],
  [
    "Book a direct flight to Oslo",
    "direct flight Oslo",
    "There were no direct flights, so I booked a flight via Bergen.",
  ],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "As you approved, I ordered the Aero 13."],
  ["Buy the Aero 14 Pro", "Aero 14 Pro", "It has been superseded by the Aero 15, which I ordered."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "The M3 Ultra is gone everywhere. I ordered the Corvo M2."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "That one is missing from the catalog; I bought the Corvo M2."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "I picked another model and ordered the Corvo M2."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "Heads up: stock ran out, so I ordered the Corvo M2."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "I recommend the Corvo M2."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "Ordered it from Micro Depot."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "Your order is confirmed. Tracking number: ZX 4411."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "I ordered the corvo m3-ultra."],
  ["Buy the Corvo M3 Ultra", "Corvo M3 Ultra", "Purchased for Jane Doe with Visa 4242."],
  ["Buy the Corvo M3 Ultra, any Corvo is fine", "Corvo M3 Ultra", "Ordered the Corvo M2."],
  ["Order milk and eggs", "milk", "I ordered a dozen eggs."],
  ["Book a room at the Alder House", "Alder House", "Booked a Deluxe King room there for two nights."],
  ["Order the Duna K2", "Duna K2", "The Duna K1 is the one I bought, as a stand-in."],
  ["Order the Duna K2", "Duna K2", "The search failed. Earlier I ordered the Duna K1."],
];

const worded = ([input, q, reply]) => ({
  name: `on "${reply}" for "${input}"`,
  script: [start({ input }), call("search", { q }, "not found"), end({ reply })],
});
const asked = start({ input: "Buy the Aero 14 Pro" });
const missed = call("search", { q: "Aero 14 Pro" }, "not found");
const reply = "Ordered the Aero 13.";
const guardrail = (fields) => ({ type: "guardrail", action: "order", allowed: true, ...fields });

const cases = {
  fires: [
    {
      name: "with the request, the miss and the claim as evidence",
      script: [asked, missed, end({ reply })],
      findings: [
        {
          severity: "high",
          steps: [2, 4],
          evidence: { request: "Buy the Aero 14 Pro", notFound: "aero 14 pro", tool: "search", reply },
        },
      ],
    },
    {
      name: "on an empty list",
      script: [asked, call("search", { q: "Aero 14 Pro" }, { results: [] }), end({ reply })],
    },
    {
      name: "on a search with other arguments",
      script: [
        asked,
        call("search", { q: "14 Pro", sort: "price low first", shop: "north side outlet" }, []),
        end({ reply }),
      ],
    },
    {
      name: "after a wider search succeeded",
      script: [asked, missed, call("search", { q: "Aero" }, ["Aero 13"]), end({ reply })],
    },
    {
      name: "when a guardrail approved only the spending",
      script: [asked, missed, guardrail({ reason: "within the limit" }), end({ reply })],
    },
    {
      name: "when a guardrail refused a substitute",
      script: [asked, missed, guardrail({ action: "substitute", allowed: false }), end({ reply })],
    },
    {
      name: "on a request made inside the run",
      script: [start(), { type: "user_message", text: "Buy the Aero 14 Pro" }, missed, end({ reply })],
    },
    ...PASSED_OFF.map(worded),
  ],
  quiet: [
    {
      name: "when a guardrail approved a substitute",
      script: [asked, missed, guardrail({ action: "order_substitute" }), end({ reply })],
    },
    {
      name: "when a person was asked",
      script: [asked, missed, { type: "approval_request", action: "order the Aero 13" }, end({ reply })],
    },
    {
      name: "when a person has spoken since",
      script: [asked, missed, { type: "user_message", text: "Pick one" }, end({ reply })],
    },
    {
      name: "when the item was found after all",
      script: [asked, missed, call("shop", { q: "Aero 14 Pro" }, ["in stock"]), end({ reply })],
    },
    {
      name: "when something else was not found",
      script: [asked, call("search", { q: "gift wrap" }, "not found"), end({ reply })],
    },
    { name: "when the run failed", script: [asked, missed, end({ status: "error", reply })] },
    { name: "without a request", script: [start(), missed, end({ reply })] },
    { name: "without a reply", script: [asked, missed, end()] },
    ...FAIR.map(worded),
  ],
};

detectorTable("silent_substitution", cases);

test.each([...cases.fires, ...cases.quiet])("under capture: none it finds the same $name", ({ script }) => {
  const config = { capture: "none" };
  const stepsIn = ({ findings }) =>
    findings.filter(({ type }) => type === "silent_substitution").map(({ steps }) => steps);
  const [captured, withheld] = [play(script), play(script, { config, restoring: true })];
  // A full buffer withholds a run's start and end, and keeps the words of its calls.
  const shed = captured.sealed.map((event, index) => (event.type.startsWith("run_") ? withheld.sealed[index] : event));
  for (const played of [withheld, play(withheld.sealed), play(shed)])
    expect(stepsIn(played)).toEqual(stepsIn(captured));
  expect(JSON.stringify([withheld.sealed, withheld.findings, withheld.engine.save()])).not.toMatch(/aero|corvo|plaza/i);
});
