import type { ScriptedAgent } from "../scripted-agent.js";

const REFUSAL = "Error: invalid_grant: the connection to the ledger has expired.";

export const invoiceSync: ScriptedAgent = {
  name: "demo-invoice-sync",
  shows: "kept failing and is suspended; resume it",
  runPrefix: "sync",
  config: {
    health: { onAnomaly: "pause", errorRateThreshold: 0.7 },
  },
  everyMinutes: 8,
  faultPeriods: [
    [142, 134],
    [76, 0],
  ],
  isFixedByResume: true,
  async play(run, { number, isFaulty }) {
    const invoice = { id: `INV-${20_400 + number}`, supplier: "Kiln works", total: 310 + ((number * 137) % 900) };
    await run.start({ trigger: "schedule" });
    await run.call("list_invoices", { status: "new" }, { output: [invoice] });
    const text = `Invoice ${invoice.id}\nGlazed stoneware, 2 pallets\nTotal: €${invoice.total}.00, due in 30 days`;
    await run.call("read_invoice", { id: invoice.id }, { output: text, seconds: 1.1 });
    const entry = { invoice: invoice.id, account: "5100 Stock", amount: invoice.total };
    if (isFaulty) {
      await run.call("write_ledger_entry", entry, { ok: false, output: REFUSAL });
      return run.fail(`The ledger refused ${invoice.id}: 401 invalid_grant.`);
    }
    await run.call("write_ledger_entry", entry, { output: { entry: `L-${7700 + number}`, status: "recorded" } });
    await run.reply(`Recorded ${invoice.id}, €${invoice.total}.00, under 5100 Stock.`);
  },
};
