import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { accessibilityFaults, describeInBrowser, openPage } from "../browser.js";
import { stuckRun } from "../serve.js";
import { versionedRuns } from "../versioned-runs.js";
import { serveWith, soon } from "./scenes.js";

const runsIn = (page: Page) => page.getByRole("table", { name: "Runs" }).locator("[data-row] > bdi").allTextContents();

describeInBrowser("slices", () => {
  test("filter an agent's runs and findings, also by a user beyond those that are listed", async () => {
    const [start, ...rest] = stuckRun("shop", "stuck");
    const { url } = await serveWith([
      versionedRuns("1", 102, (n) => ({ user: `u${n}`, environment: "production" })),
      [{ ...start, version: "2", tags: { plan: "pro" } }, ...rest],
    ]);
    const page = await openPage(`${url}/#/agents/shop?tab=runs`);
    await page.getByText("Only the latest are listed").waitFor();
    await page.getByLabel("User").fill("u0");
    await page.keyboard.press("Enter");
    await soon(() => runsIn(page)).toEqual(["1-0"]);
    await page.getByLabel("Version").selectOption("2");
    await page.getByRole("button", { name: "Show all runs" }).click();
    await page.getByLabel("Tag", { exact: true }).selectOption("plan=pro");
    await soon(() => runsIn(page)).toEqual(["stuck"]);

    await page.goto(`${url}/#/findings?agent=shop&tag=plan%3Dpro`);
    await page.getByRole("img", { name: /^1 finding over time/ }).waitFor();
    await page.getByLabel("Version").selectOption("1");
    await page.getByRole("button", { name: "Show all findings" }).waitFor();
    expect(await page.locator(".finding-agent").count()).toBe(0);
  });

  test("a run leads to its session, whose turns show what was asked and answered", async () => {
    const { url } = await serveWith([
      versionedRuns("1", 3, (n) => ({ session: "chat/7", fails: n === 1, user: "ada", tags: { plan: "pro" } })),
      [{ type: "feedback", agent: "shop", run: "1-1", score: 0.2 }],
    ]);
    const page = await openPage(`${url}/#/agents/shop/runs/1-1`);
    await page.getByText("Pay order 1.").first().waitFor();
    await page.getByRole("link", { name: "Session chat/7" }).click();
    await soon(() => page.getByRole("list", { name: "Turns" }).locator("> li").allTextContents()).toEqual([
      expect.stringMatching(/^1-0.*Pay order 0\..*Order 0 has receipt 0\.$/),
      expect.stringMatching(/^1-1.*1 failed.*Feedback 0\.2.*Pay order 1\./),
      expect.stringMatching(/^1-2/),
    ]);
    expect(await accessibilityFaults(page)).toEqual([]);
  });

  test("an agent's page compares its last two versions, or two periods", async () => {
    const later = (event) => ({ ...event, time: new Date(Date.parse(event.time) + 600_000).toISOString() });
    const { url } = await serveWith([
      versionedRuns("1", 30, (n) => ({ fails: n < 3 })),
      versionedRuns("2", 30, (n) => ({ fails: n < 20 })).map(later),
    ]);
    const page = await openPage(`${url}/#/agents/shop?tab=compare`);
    await page.getByText("Decided by failed calls a run: 0.1, now 0.667").waitFor();
    expect(await page.getByRole("figure", { name: "failed calls a run" }).textContent()).toMatch(
      /Worse.*likely between/,
    );
    expect(await page.getByRole("table", { name: "Failed calls a run, by tool" }).textContent()).toContain("charge");
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.getByRole("button", { name: "Periods" }).click();
    await page.getByText("Too few runs to tell").waitFor();
    await page.goto(`${page.url()}&at=${new Date(Date.now() - 2_700_000).toISOString()}`);
    await page.getByText("30 runs before, 30 after").waitFor();
  });
});
