import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { accessibilityFaults, describeInBrowser, openPage } from "../browser.js";
import { cleanRuns, outage } from "../outage.js";
import { startReceiver } from "../receivers.js";
import { serve, stuckRun } from "../serve.js";
import { falseSuccessRun, serveWith, soon } from "./scenes.js";

const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const table = (page: Page, name = "Incidents") => page.getByRole("table", { name, exact: true });
const agentsIn = (page: Page, name?: string) => table(page, name).locator(".incident-agent").allTextContents();
const openFirst = (page: Page) => table(page).locator("[data-row]").first().click();
const ACTS = ["Acknowledge", "Resolve", "Silence", "Mark as false alarm"];

/** Presses the button, fills in its dialog, and sends that with Enter. */
async function act(page: Page, name: string, fields: Record<string, string> = {}) {
  await button(page, name).click();
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) await dialog.getByLabel(label).fill(value);
  await page.keyboard.press("Enter");
}

describeInBrowser("the incidents", () => {
  test("show an outage of 200 runs as one row, live, with its spread, its examples and its findings", async () => {
    const { url, request } = await serve();
    const page = await openPage(`${url}/#/incidents`);
    await page.getByText("No incident is unresolved").waitFor();
    await request("POST", "/api/v1/events", outage("shop", 200));
    await soon(() => table(page).locator("tbody tr").allInnerTexts()).toEqual([
      expect.stringMatching(/query_db fails: connect ECONNREFUSED.*shop\s+Open\s+200 runs\s+7 sessions/s),
    ]);
    await page.goto("#/");
    await soon(() => page.locator(".fleet-chips > a.badge").allInnerTexts()).toEqual([
      expect.stringContaining("query_db fails"),
    ]);
    await page.locator(".fleet-chips > a.badge").click();

    expect(await page.locator(".incident-figures").innerText()).toMatch(/Runs\s+200\s+Sessions\s+7\s+Tokens\s+6,000/);
    await request("POST", "/api/v1/events", cleanRuns("shop", 2));
    await page.getByText("it needs 3 clean runs (2 so far), 10m without its trouble").waitFor();
    await table(page, "Findings").getByText("failed-199").first().waitFor();
    await page.getByRole("link", { name: "Older" }).click();
    await table(page, "Findings").getByText("failed-199").first().waitFor({ state: "detached" });
    await page.getByRole("list", { name: "Examples" }).getByRole("link").first().click();
    await page.waitForURL(/runs\/failed-0\?finding=/);
    await page.getByRole("treeitem", { selected: true, name: "query_db" }).waitFor();
  });

  test("are filtered by state and agent in the URL, come in pages, and the resolved ones come last", async () => {
    const { url, request } = await serveWith(Array.from({ length: 53 }, (_, index) => stuckRun(`a${index}`, "r1")));
    for (const [agent, action] of Object.entries({ a1: "acknowledge", a2: "resolve" })) {
      const [{ id }] = (await request("GET", `/api/v1/incidents?agent=${agent}`)).body.items;
      await request("POST", `/api/v1/incidents/${id}/${action}`, {});
    }
    const page = await openPage(`${url}/#/incidents`);
    await soon(() => agentsIn(page)).toHaveLength(50);
    expect(await agentsIn(page, "Resolved incidents")).toEqual(["a2"]);
    await page.getByRole("link", { name: "Older" }).click();
    await soon(() => agentsIn(page)).toHaveLength(2);

    await button(page, "Acknowledged").click();
    await page.waitForURL(/#\/incidents\?state=acknowledged$/);
    await page.reload();
    await soon(() => agentsIn(page)).toEqual(["a1"]);
    await page.getByLabel("Filter by agent").fill("a7");
    await page.keyboard.press("Enter");
    await page.getByText("No incident matches").waitFor();
    await button(page, "Open").click();
    await page.waitForURL(/state=open&agent=a7$/);
    await soon(() => agentsIn(page)).toEqual(["a7"]);
    await page.goto("#/incidents/0123");
    await page.getByRole("alert").getByText("Not found", { exact: true }).waitFor();
  });

  test("are acknowledged and resolved by name, which the journal tells, and a relapse is worded as one", async () => {
    const { url, request } = await serveWith([falseSuccessRun("bot")]);
    const page = await openPage(`${url}/#/incidents`);
    await openFirst(page);
    await page.getByText(/^Harm was done.*for 1d\.$/).waitFor();
    await act(page, "Acknowledge", { Note: "<b>Looking</b>", "Your name": "Ada" });
    await page.getByText(/^Acknowledged by Ada .*: <b>Looking<\/b>$/).waitFor();
    expect(await page.locator(":focus").innerText()).toBe("Acknowledge");
    expect(await button(page, "Acknowledge").isDisabled()).toBe(true);
    await act(page, "Resolve");
    await page.getByText("Resolved by Ada").waitFor();
    expect((await request("GET", "/api/v1/processes/bot")).body.health_status).toBe("healthy");

    await request("POST", "/api/v1/events", falseSuccessRun("bot", "r2"));
    await soon(() => page.locator(".incident-figures").innerText()).toMatch(/Relapses\s+1/);
    await page.goto("#/agents/bot?tab=journal&show=incidents");
    await soon(() => page.getByRole("list", { name: "Journal" }).innerText()).toMatch(
      /^Incident resolved\s+By Ada.*Incident acknowledged\s+By Ada · <b>Looking<\/b>/s,
    );
    await page.goto("#/agents/bot?tab=notifications");
    await page.getByText("Resolved by Ada").waitFor();
    await page.getByRole("link", { name: "Relapse: False success" }).click();
    await page.waitForURL(/#\/incidents\/\w+$/);
  });

  test("are silenced for a reason, until the silence is ended or runs out", async () => {
    const receiver = await startReceiver();
    const { url, request } = await serve({ notifications: [{ url: receiver.url }] });
    await request("POST", "/api/v1/events", stuckRun("bot", "r1"));
    const silences = async () => (await request("GET", "/api/v1/silences")).body.items;
    const page = await openPage(`${url}/#/incidents`);
    await openFirst(page);
    await act(page, "Silence");
    expect(await page.locator("input:invalid").getAttribute("name")).toBe("reason");
    await page.getByLabel("Reason").fill("The index is being rebuilt");
    await page.getByLabel("Detector").fill("stuk");
    await page.keyboard.press("Enter");
    await page.getByRole("dialog").getByRole("alert").getByText('did you mean "stuck"?').waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await silences()).toEqual([]);
    await page.getByLabel("Detector").fill("");
    await page.keyboard.press("Enter");
    const listed = page.getByRole("list", { name: "Silences" });
    await listed.getByText("Tool search of bot").waitFor();
    await page.locator(".page-header").getByText("Silenced").waitFor();
    const [{ createdAt, until, ...silence }] = await silences();
    expect(silence).toMatchObject({ agent: "bot", tool: "search", reason: "The index is being rebuilt" });
    expect(Date.parse(until) - Date.parse(createdAt)).toBe(3_600_000);

    await button(page, "End silence").click();
    await listed.waitFor({ state: "detached" });
    expect(await silences()).toEqual([]);
    await page.goto("#/agents/bot?tab=journal&show=silences");
    await soon(() => page.getByRole("list", { name: "Journal" }).innerText()).toMatch(
      /^Silence ended.*Silenced\s+The index is being rebuilt · tool search of bot/s,
    );

    await page.goto("#/incidents");
    await act(page, "Silence", { Reason: "A short break", Agent: "*", Duration: "2s" });
    await page.getByText("Silenced all messages of every agent").waitFor();
    await soon(silences).toEqual([]);
    await listed.waitFor({ state: "detached" });
  });

  test("offer a config change for a false alarm, with its preview, and apply it only when asked", async () => {
    const { url, request } = await serveWith([stuckRun("bot", "r1"), stuckRun("bot", "r2")]);
    const overrides = async () => (await request("GET", "/api/v1/processes/bot/config")).body.overrides;
    const page = await openPage(`${url}/#/incidents`);
    await openFirst(page);
    await act(page, "Mark as false alarm", { Note: "It polls" });
    const suggestion = page.getByRole("region", { name: "Suggestion" });
    expect(await suggestion.getByRole("row", { name: "Runs with an alarm" }).innerText()).toMatch(/\s2\s+−2\s+0$/);
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await overrides()).toEqual({});

    await button(page, "Apply the change").click();
    await button(page, "Apply the change").waitFor({ state: "detached" });
    expect(await overrides()).not.toEqual({});
    await request("POST", "/api/v1/events", stuckRun("bot", "r3"));
    expect((await request("GET", "/api/v1/incidents")).body.items).toMatchObject([
      { runs: 2, resolved: { how: "falseAlarm", note: "It polls" } },
    ]);
  });

  test.each(["light", "dark"] as const)(
    "fit a phone in the %s theme, show markup as text, and let the read token do nothing",
    async (colorScheme) => {
      const tokens = { admin: "admin-0123456789abcdef", read: "read-0123456789abcdef" };
      const admin = { authorization: `Bearer ${tokens.admin}` };
      const { url, request } = await serve({ server: { tokens } });
      const tool = `<img src=x>${"long".repeat(20)}`;
      await request("POST", "/api/v1/events", outage("<i>shop</i>", 3, 0, tool), admin);
      await request("POST", "/api/v1/silences", { tool, for: "1h", reason: "<i>Repairs</i>" }, admin);
      const page = await openPage(`${url}/#/incidents`, { viewport: { width: 360, height: 700 }, colorScheme });
      await page.getByLabel("Token").fill(tokens.read);
      await page.keyboard.press("Enter");
      const check = async (sign: string, buttons: string[]) => {
        await page.locator(sign).waitFor();
        await page.getByText("<i>Repairs</i>").waitFor();
        expect(await page.getByRole("main").innerText()).toContain("<img src=x>");
        expect(await page.locator("main :is(img, i)").count()).toBe(0);
        expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
        expect(await accessibilityFaults(page)).toEqual([]);
        for (const name of [...buttons, "End silence"]) expect(await button(page, name).isDisabled(), name).toBe(true);
      };
      await check(".incident-table", ["Silence"]);
      await openFirst(page);
      await check(".findings-table", ACTS);
    },
  );
});
