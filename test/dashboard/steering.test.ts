import { expect, test, vi } from "vitest";
import { HealthMonitor } from "../../src/index.js";
import { accessibilityFaults, describeInBrowser, openPage } from "../browser.js";
import { agent, request as exportOf, tool } from "../otlp-spans.js";
import { serve } from "../serve.js";
import { soon } from "./scenes.js";

vi.setConfig({ testTimeout: 90_000 });

/** A library agent that makes one call nine times unless its guard stops it, or with `blocks`, until so many blocks. */
async function loop(url: string, name: string, config: object, blocks = 9) {
  const monitor = new HealthMonitor({ agent: name, url, logger: null, ...config });
  const run = monitor.startRun({ run: "r" });
  for (let round = 0; round < 9 && blocks > 0 && run.verdict.action !== "stop"; round++) {
    const call = run.toolCall("search", { q: "tea" });
    if (call.verdict.action === "allow") call.result("nothing");
    else if (call.verdict.action === "block") blocks--;
  }
  run.end();
  await monitor.close();
}

describeInBrowser("what the guard did and could not do", () => {
  test("the page and the report show the verdicts that were given, and would have only where none was", async () => {
    // The server's own rules would have stopped each of these runs at the first block.
    const { url, request } = await serve({ guard: { blocksBeforeStop: 1 } });
    await loop(url, "blocked", {}, 1);
    await loop(url, "budgeted", { budget: { maxToolCallsPerRun: 2 } });
    await loop(url, "observed", { guard: { mode: "observe" } });
    const page = await openPage(url);
    for (const [name, header, badge, sentence] of [
      ["blocked", "Guard: block", "Block", /The guard nudged the model at step 7 and blocked a call at step 10\./],
      ["budgeted", "Guard: stop", "Stop", /The guard stopped the run at step 6\./],
      ["observed", "Guard would have stopped", "Would have stopped", /The guard would have nudged .* stopped the run/],
    ] as const) {
      await page.goto(`${url}/#/agents/${name}/runs/r`);
      await page.getByText(header, { exact: true }).waitFor();
      await page.getByRole("treeitem").getByText(badge, { exact: true }).click();
      await page
        .getByRole("region", { name: "Details" })
        .getByText(/^The guard/)
        .waitFor();
      const shown = await page.getByRole("main").textContent();
      const { text: report } = await request("GET", `/api/v1/runs/${name}/r/report`);
      expect(report).toMatch(sentence);
      for (const text of [shown, report]) expect(/would have/i.test(text), name).toBe(name === "observed");
      expect(shown).not.toContain("all the same");
    }
    expect((await request("GET", "/api/v1/processes/observed")).body.pause_warning).toContain("in observe mode");
  });

  test("an agent that only sends spans is not shown as steered, by a verdict or by a pause", async () => {
    const { url, request } = await serve({ server: { spanHold: 0.01 } });
    const search = { "gen_ai.tool.call.arguments": { q: "tea" }, "gen_ai.tool.call.result": "nothing" };
    const calls = [1, 2, 3, 4, 5].map((n) => tool([n + 1, 1, 10 * n, 10 * n + 5], "search", search));
    await request("POST", "/v1/traces", exportOf(agent([1, 0, 0, 100], "traced"), ...calls));
    await soon(async () => (await request("GET", "/api/v1/processes/traced")).status).toBe(200);
    const page = await openPage(`${url}/#/agents/traced?tab=runs`);
    await page.getByRole("row", { name: /Guard would have blocked/ }).waitFor();

    await page.getByRole("button", { name: "Suspend" }).click();
    const dialog = page.getByRole("dialog");
    await dialog.getByText(/Nothing will obey a pause.*attach a guard/).waitFor();
    await dialog.getByRole("button", { name: "Suspend" }).click();
    await page.getByText("Marked traced as suspended, but nothing will obey it").waitFor();
    await page.getByRole("button", { name: "Resume" }).waitFor();
    await page.getByText(/Nothing will obey a pause.*attach a guard/).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.goto(url);
    await page.getByRole("row", { name: /traced.*Suspended · not obeyed/ }).waitFor();
    expect((await request("GET", "/metrics")).text).toContain('telltale_agent_steerable{agent="traced"} 0');
  });
});
