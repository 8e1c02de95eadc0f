import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { describeInBrowser, openPage } from "../browser.js";
import { stuckRun } from "../serve.js";
import { falseSuccessRun, serveWith, soon } from "./scenes.js";

const agentsIn = (page: Page) => page.locator(".finding-agent").allTextContents();
const hoursAgo = (hours: number) => ({ time: new Date(Date.now() - hours * 3_600_000).toISOString() });

describeInBrowser("the findings", () => {
  test("of a sender whose clock is hours behind show under the last hour", async () => {
    const { url, request } = await serveWith([stuckRun("backlog", "r1", hoursAgo(5))]);
    await request("POST", "/api/v1/events", stuckRun("behind", "r1", hoursAgo(5)));
    const page = await openPage(`${url}/#/findings?since=1h`);
    await soon(() => agentsIn(page)).toEqual(["behind"]);
  });

  test("are filtered by type, severity, agent and time, and so are their counts", async () => {
    const { url } = await serveWith([
      stuckRun("old", "r1", hoursAgo(30)),
      stuckRun("new", "r1", hoursAgo(2)),
      falseSuccessRun("liar"),
    ]);
    const page = await openPage(`${url}/#/findings`);
    const shows = async (query: string, agents: string[]) => {
      await page.waitForURL(`${url}/#/findings${query}`);
      await soon(() => agentsIn(page)).toEqual(agents);
      await page.getByRole("img", { name: new RegExp(`^${agents.length} findings? over time`) }).waitFor();
    };
    await shows("", ["liar", "new", "old"]);

    await page.getByLabel("Type", { exact: true }).selectOption("stuck");
    await shows("?type=stuck", ["new", "old"]);
    await page.getByRole("button", { name: "24h" }).click();
    await shows("?type=stuck&since=24h", ["new"]);
    await page.reload();
    await shows("?type=stuck&since=24h", ["new"]);

    await page.getByRole("button", { name: "High", exact: true }).click();
    await page.getByRole("button", { name: "Show all findings" }).click();
    await shows("", ["liar", "new", "old"]);
    await page.getByRole("button", { name: "High", exact: true }).click();
    await shows("?severity=high", ["liar"]);

    await page.getByRole("button", { name: "Clear filters" }).click();
    await page.getByLabel("Filter by agent").fill("old");
    await page.keyboard.press("Enter");
    await shows("?agent=old", ["old"]);

    await page.goto("#/findings?since=whenever");
    await page.getByRole("alert").getByText(/since/).waitFor();
    await page.getByRole("button", { name: "Clear filters" }).click();
    await shows("", ["liar", "new", "old"]);
  });

  test("come in pages, keep the reader's place for Back, and new ones come live", async () => {
    const { url, request } = await serveWith(
      Array.from({ length: 52 }, (_, index) => stuckRun(`a${index}`, "r1", hoursAgo(index + 1))),
    );
    const page = await openPage(`${url}/#/findings`);
    await page.getByRole("heading", { name: "52 findings" }).waitFor();
    await page.getByRole("link", { name: "Older" }).click();
    await soon(() => agentsIn(page)).toEqual(["a50", "a51"]);
    await page.getByRole("link", { name: "Newer" }).click();
    await soon(() => agentsIn(page)).toHaveLength(50);

    const opened = page.locator("[data-row]").nth(30);
    await opened.focus();
    await page.evaluate("new Promise(requestAnimationFrame)");
    const offset = await page.evaluate("scrollY");
    expect(offset).toBeGreaterThan(800);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Timeline" }).waitFor();
    await page.goBack();
    await page.getByRole("heading", { name: "52 findings" }).waitFor();
    await soon(() => page.evaluate("scrollY")).toBe(offset);
    await page.keyboard.press("j");
    expect(await page.locator("tr:focus-within .finding-agent").textContent()).toBe("a31");

    await request("POST", "/api/v1/events", falseSuccessRun("liar"));
    await soon(async () => (await agentsIn(page))[0]).toBe("liar");
    expect(await agentsIn(page)).toHaveLength(50);
  });
});
