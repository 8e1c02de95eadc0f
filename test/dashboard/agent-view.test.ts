import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { accessibilityFaults, describeInBrowser, openPage } from "../browser.js";
import { outage } from "../outage.js";
import { startReceiver } from "../receivers.js";
import { serve, stuckRun } from "../serve.js";
import { calmRun, falseSuccessRun, serveWith, soon } from "./scenes.js";

const AGENT = "#/agents/bot";
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const mainText = (page: Page) => page.getByRole("main").innerText();
const openTab = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Agent" }).getByRole("link", { name }).click();

describeInBrowser("the agent view", () => {
  test("tells what is wrong as it happens, what it costs, and leads from the fleet to the step in two clicks", async () => {
    const { url, request } = await serveWith([calmRun("bot")]);
    const page = await openPage(url);
    await page.getByRole("link", { name: "bot", exact: true }).click();
    await page.getByText("Nothing is wrong now.").waitFor();
    await page.getByText("Healthy", { exact: true }).waitFor();

    const usage = { type: "model_response", agent: "bot", run: "r2", inputTokens: 1000, outputTokens: 500 };
    await request("POST", "/api/v1/events", [usage, ...falseSuccessRun("bot", "r2").slice(1)]);
    await page.getByRole("link", { name: "Open incident" }).waitFor();
    await page.getByText("Degraded", { exact: true }).waitFor();
    await page.getByText("Its scores are fine. It is degraded until its incidents are resolved.").waitFor();
    expect(await page.getByRole("region", { name: "Progress" }).innerText()).toMatch(
      /streak\s+1\s.*green\s+Never\s.*Tokens\s+1\.5K/s,
    );

    await request("POST", "/api/v1/events", { type: "run_end", agent: "bot", run: "r3", status: "error" });
    await soon(() => page.locator(".signal-costs > li").first().innerText()).toMatch(
      /Failed runs.*−0\.08\s+1 of the last 3 runs/s,
    );
    await page.getByRole("img", { name: /^Scores over the last 1h. Health went from 1.00 to 0.9/ }).waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);

    await page.getByRole("link", { name: "Go to step 4" }).click();
    await page.getByRole("treeitem", { selected: true, name: "All tests pass." }).waitFor();
  });

  test("an agent and a run whose names are dots have their pages", async () => {
    const { url } = await serveWith([falseSuccessRun("..", ".")]);
    const page = await openPage(url);
    await page.getByRole("link", { name: "..", exact: true }).click();
    await page.getByRole("link", { name: "Go to step 4" }).click();
    await soon(() => page.getByRole("treeitem", { selected: true }).innerText()).toContain("All tests pass.");
  });

  test("shows four incidents, and the rest on demand", async () => {
    const runs = [..."abcdef"].map((run) => stuckRun("bot", run, { tool: `search_${run}` }));
    const { url } = await serveWith(runs);
    const page = await openPage(`${url}/${AGENT}`);
    const shown = () => page.getByRole("link", { name: "Open incident" }).count();
    await soon(shown).toBe(4);
    for (const key of "jjj") await page.keyboard.press(key);
    expect(await page.locator("li:nth-child(3) :focus").innerText()).toBe("Open incident");
    await button(page, "Show 2 more incidents").click();
    await soon(shown).toBe(6);
    await button(page, "Show fewer").click();
    await soon(shown).toBe(4);
  });

  test("suspends, resumes and marks as reviewed, and the journal tells of each", async () => {
    const { url, request } = await serveWith([outage("bot", 5)]);
    const process = async () => (await request("GET", "/api/v1/processes/bot")).body;
    const page = await openPage(`${url}/${AGENT}?tab=anomalies`);
    await page.getByRole("table", { name: "Incidents" }).getByText("query_db fails").waitFor();

    await button(page, "Suspend").click();
    await page.getByLabel("Reason").fill("<b>Repairs</b>");
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.keyboard.press("Enter");
    await page.getByText("Reason: <b>Repairs</b>").waitFor();
    expect(await process()).toMatchObject({ state: "suspended", suspended_reason: "<b>Repairs</b>" });

    await button(page, "Resume").click();
    await button(page, "Suspend").waitFor();
    await button(page, "Mark as reviewed").click();
    await page.getByRole("dialog").getByRole("button", { name: "Mark as reviewed" }).click();
    await page.getByText("Needs review").waitFor({ state: "detached" });
    expect(await process()).toMatchObject({ state: "running", health_anomalies: 0 });

    await openTab(page, "Journal");
    await soon(() => page.getByRole("list", { name: "Journal" }).innerText()).toMatch(
      /^Cleared \d+ anomalies.*Resumed.*Suspended\s+<b>Repairs<\/b>.*Run failed\s+db down/s,
    );
  });

  test("shows a run that a pause refused as no failure", async () => {
    const { url, request } = await serveWith([calmRun("bot")]);
    await request("POST", "/api/v1/processes/bot/suspend");
    for (const type of ["run_start", "run_end"])
      await request("POST", "/api/v1/events", { type, agent: "bot", run: "refused" });
    const page = await openPage(`${url}/${AGENT}?tab=journal`);
    await page.getByText("Run ended by a pause").waitFor();
    await openTab(page, "Runs");
    const row = page.getByRole("row", { name: /^refused/ });
    expect(await row.locator(".agent-outcome.tone-neutral").innerText()).toBe("Paused");
    await row.getByRole("link").click();
    await page.getByRole("treeitem", { name: "Paused" }).last().waitFor();
    expect(await mainText(page)).not.toMatch(/Stopped|Failed/);
  });

  test("saves what an incident needs to recover, which its page then tells", async () => {
    const { url } = await serveWith([stuckRun("bot", "r1")]);
    const page = await openPage(`${url}/${AGENT}?tab=thresholds&open=anomalies`);
    const edits = { "Clean runs to recover": "5", "Time to recover": "1h", "Remind every": "2h", "Harm lasts": "2d" };
    for (const [name, value] of Object.entries(edits)) await page.getByRole("textbox", { name }).fill(value);
    await button(page, "Save").click();
    await page.getByText("Saved 4 changes").waitFor();
    await openTab(page, "Overview");
    await page.getByRole("link", { name: "Open incident" }).click();
    await page.getByText("it needs 5 clean runs (0 so far) and 1h without its trouble.").waitFor();
  });

  test("previews a threshold without saving it, refuses a wrong one, then saves and resets", async () => {
    const { url, request } = await serveWith([stuckRun("bot", "r1"), stuckRun("bot", "r2")]);
    const overrides = async () => (await request("GET", "/api/v1/processes/bot/config")).body.overrides;
    const page = await openPage(`${url}/${AGENT}`);
    await page.getByRole("link", { name: "Open incident" }).click();
    await page.getByRole("link", { name: "Tune" }).click();
    const threshold = page.getByRole("textbox", { name: "Stuck threshold" });
    const preview = page.getByRole("region", { name: "Preview" });

    await threshold.fill("0");
    await preview.getByText("This cannot be saved.").waitFor();
    expect(await threshold.getAttribute("aria-invalid")).toBe("true");
    expect(await button(page, "Save").isDisabled()).toBe(true);

    await threshold.fill("5");
    await soon(() => preview.getByRole("row", { name: "Runs with an alarm" }).innerText()).toMatch(/\s2\s+−2\s+0$/);
    expect(await preview.getByRole("list", { name: "No longer found" }).innerText()).toMatch(/r2, step 7.*r1, step 7/s);
    expect(await accessibilityFaults(page)).toEqual([]);
    expect(await overrides()).toEqual({});

    await button(page, "Save").click();
    await page.getByText("Saved over the config file").waitFor();
    expect(await overrides()).toEqual({ health: { stuckThreshold: 5 } });
    await button(page, "Reset all").click();
    await button(page, "Reset").click();
    await soon(() => threshold.inputValue()).toBe("3");
    expect(await overrides()).toEqual({});
  });

  test("tells who was notified and why not, and retries a dead letter", async () => {
    let isMended = false;
    const receiver = await startReceiver(({ path }) => (path === "/audit" && !isMended ? 403 : 200));
    const notifications = [
      { name: "chat", url: `${receiver.url}/chat` },
      { name: "pager", url: `${receiver.url}/pager`, minSeverity: "high" },
      { name: "audit", type: "slack", url: `${receiver.url}/audit` },
    ];
    const { url, request } = await serve({ notifications });
    await request("POST", "/api/v1/events", stuckRun("bot", "r1"));
    await soon(async () => (await request("GET", "/api/v1/notifications?status=dead")).body.items).toHaveLength(1);
    const page = await openPage(`${url}/${AGENT}`);
    await page.getByRole("link", { name: "See dead letters" }).click();
    await button(page, "All").click();
    const anomaly = page.locator(".notices > li", { hasText: "health.anomaly" });
    const deliveries = async () => (await anomaly.locator(".delivery").allInnerTexts()).sort();
    await soon(deliveries).toEqual([
      expect.stringMatching(/^Dead letter\s+audit it answered 403/),
      expect.stringMatching(/^Sent\s+chat/),
      expect.stringMatching(/^Suppressed\s+pager .*minSeverity/),
    ]);
    expect(await accessibilityFaults(page)).toEqual([]);

    isMended = true;
    await button(page, "Retry").click();
    await page.getByText("Sent to audit").waitFor();
    await soon(deliveries).toContainEqual(expect.stringMatching(/^Sent\s+audit/));
    expect(receiver.requests.filter(({ path }) => path === "/audit")).toHaveLength(2);
  });

  test("shows a delivery's next try, and tells what came of each Retry", async () => {
    const answers = [503, 503, 410, 200];
    const receiver = await startReceiver((_, response) => {
      response.setHeader("retry-after", "1800");
      return answers.shift();
    });
    const { url, request } = await serve({
      notifications: [{ name: "ops", url: receiver.url, events: ["health.anomaly"] }],
    });
    await request("POST", "/api/v1/events", stuckRun("bot", "r1"));
    const page = await openPage(`${url}/${AGENT}?tab=notifications`);
    await page.getByText("it answered 503").waitFor();
    const nextTry = Date.parse(
      await page.locator(".next-try", { hasText: "Next try" }).locator("time").getAttribute("datetime"),
    );
    expect(nextTry).toBeGreaterThanOrEqual(
      Number(receiver.requests[0].headers["webhook-timestamp"]) * 1000 + 1_800_000,
    );
    expect(await accessibilityFaults(page)).toEqual([]);

    const told = [
      /^Not sent to ops: it answered 503\. Next try .*\d/,
      "it answered 410. It is a dead letter.",
      /^Sent to ops/,
    ];
    for (const [index, words] of told.entries()) {
      await button(page, "Retry").click();
      await page.locator(".toasts").getByText(words).waitFor();
      expect(receiver.requests).toHaveLength(index + 2);
    }
    await soon(() => page.locator(".delivery").allInnerTexts()).toContainEqual(
      expect.stringMatching(/^Sent\s+ops \(4 tries\)$/),
    );
  });

  test("waits for an unknown agent, and makes up no state or time for an imported one", async () => {
    const { url, request } = await serve();
    const page = await openPage(`${url}/${AGENT}`);
    await page.getByText("No agent has this name").waitFor();
    await request("POST", "/api/v1/events?import=true", stuckRun("bot", "untimed"));
    await page.getByText("No live events").waitFor();
    await page.getByRole("row", { name: /untimed.*Guard would have nudged/ }).waitFor();
    expect(await mainText(page)).not.toMatch(/Running|just now|ago|`/);

    const timed = stuckRun("bot", "timed", { time: Date.now() - 3.5 * 3_600_000 }).slice(0, 2);
    await request("POST", "/api/v1/events?import=true", timed);
    await openTab(page, "Runs");
    await button(page, "Unfinished").click();
    await soon(() => page.locator("tbody tr").allInnerTexts()).toEqual([
      expect.stringMatching(/^timed.*Unfinished.*3h ago/s),
    ]);
    await page.goto(`${AGENT}/runs/untimed`);
    await page.getByText("No times recorded").waitFor();
  });

  test("fits a phone in the dark on every tab, and lets the read token change nothing", async () => {
    const tokens = { admin: "admin-0123456789abcdef", read: "read-0123456789abcdef" };
    const { url, request } = await serve({ server: { tokens } });
    await request("POST", "/api/v1/events", stuckRun("bot", "r".repeat(120)), {
      authorization: `Bearer ${tokens.admin}`,
    });
    const page = await openPage(`${url}/${AGENT}`, { viewport: { width: 360, height: 700 }, colorScheme: "dark" });
    await page.getByLabel("Token").fill(tokens.read);
    await page.keyboard.press("Enter");
    for (const [tab, sign] of Object.entries({
      Overview: ".agent-recent tbody",
      Incidents: ".incident-table",
      Runs: ".agent-runs",
      Notifications: ".notices",
      Journal: ".journal",
      Thresholds: ".setting",
    })) {
      await openTab(page, tab);
      await page.locator(sign).first().waitFor();
      expect(await page.evaluate("document.documentElement.scrollWidth"), tab).toBe(360);
      expect(await accessibilityFaults(page), tab).toEqual([]);
    }
    const controls = [button(page, "Suspend"), page.getByLabel("Stuck threshold")];
    expect(await Promise.all(controls.map((control) => control.isDisabled()))).toEqual([true, true]);
  });
});
