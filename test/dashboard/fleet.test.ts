import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { describeInBrowser, openPage } from "../browser.js";
import { serve, stuckRun } from "../serve.js";
import { calmRun, falseSuccessRun, rowNames, serveWith, soon } from "./scenes.js";

const run = promisify(execFile);

describeInBrowser("the fleet", () => {
  test("puts the worst first, and leads to the step from the fleet and from the findings", async () => {
    const { url, request } = await serveWith([
      calmRun("calm"),
      stuckRun("looper", "r1"),
      falseSuccessRun("team/liar"),
      [{ type: "run_end", agent: "crasher", status: "error" }],
    ]);
    const [finding] = (await request("GET", "/api/v1/findings?agent=looper")).body.items;
    const target = `${url}/#/agents/looper/runs/r1?${new URLSearchParams({ finding: finding.id, step: finding.step })}`;
    const page = await openPage(url);
    await soon(() => rowNames(page)).toEqual(["team/liar", "looper", "crasher", "calm"]);
    // Among degraded agents, an incident outranks worse scores.
    expect(await page.locator("td.fleet-status").allTextContents()).toEqual([
      "Degraded by an incident",
      "Degraded by an incident",
      "Degraded",
      "Healthy",
    ]);
    await page.getByText("3 of 4 agents need attention.").waitFor();
    await page.getByRole("button", { name: "With incidents 2 2 unresolved" }).waitFor();

    await page.getByRole("link", { name: "medium severity, open" }).click();
    await page.waitForURL(`${url}/#/incidents/${finding.incident}`);
    await page.goBack();
    await page.getByRole("link", { name: "blue mug" }).click();
    await page.waitForURL(target);
    await page.locator("[aria-selected=true]", { hasText: "blue mug" }).waitFor();

    await page.getByRole("navigation", { name: "Main" }).getByRole("link", { name: "Findings" }).click();
    await page
      .getByRole("table", { name: "Findings" })
      .getByRole("link", { name: /^Stuck/ })
      .click();
    await page.waitForURL(target);
  });

  test("shows new agents, incidents, pauses and deletions without a reload", async () => {
    const { url, request } = await serveWith([calmRun("a"), calmRun("b")]);
    const page = await openPage(url);
    await soon(() => rowNames(page)).toEqual(["a", "b"]);
    await page.getByRole("status").getByText("Live").waitFor();

    await request("POST", "/api/v1/events", [...stuckRun("b", "r2"), ...calmRun("c")]);
    await soon(() => rowNames(page)).toEqual(["b", "a", "c"]);
    await soon(() => page.title()).toBe("(1) Fleet · Telltale");

    await request("POST", "/api/v1/processes/c/suspend", { reason: "Out for repairs" });
    await request("DELETE", "/api/v1/processes/a");
    await soon(() => rowNames(page)).toEqual(["b", "c"]);
    expect(await page.getByRole("row").nth(2).innerText()).toMatch(/Suspended.*Out for repairs/s);
  });

  test("searches, filters, sorts and pages a large fleet, all in the URL", async () => {
    const calm = Array.from({ length: 60 }, (_, index) => calmRun(`calm-${index + 10}`));
    const { url } = await serveWith([...calm, stuckRun("looper", "r1")]);
    const page = await openPage(url);
    await page.getByText("1–50 of 61 agents, worst first").waitFor();
    await page.getByRole("link", { name: "Next" }).click();
    await soon(() => rowNames(page)).toHaveLength(11);

    await page.getByRole("button", { name: /^With incidents/ }).click();
    await soon(() => rowNames(page)).toEqual(["looper"]);
    await page.getByRole("searchbox").fill("calm 1");
    await page.getByText("No agent matches").waitFor();
    await page.getByLabel("Incident", { exact: true }).selectOption("");
    await page.getByRole("button", { name: "Agent", exact: true }).dblclick();
    await page.waitForURL(/sort=-name/);
    await page.reload();
    await soon(async () => (await rowNames(page)).slice(0, 3)).toEqual(["calm-61", "calm-51", "calm-41"]);
  });

  test("when empty, gives a command and a script that connect an agent", async () => {
    const tokens = { admin: "admin-0123456789abcdef", ingest: "ingest-0123456789abcdef" };
    const { url, request } = await serve({ server: { tokens } });
    const page = await openPage(url);
    await page.getByLabel("Token").fill(tokens.admin);
    await page.keyboard.press("Enter");
    const command = await page.locator("pre").innerText();
    await page.getByRole("button", { name: "Node.js" }).click();
    const script = await page.locator("pre", { hasText: "HealthMonitor" }).innerText();
    expect(command + script).not.toContain(tokens.admin);

    const env = { PATH: process.env.PATH, TELLTALE_TOKEN: tokens.ingest };
    await run("sh", ["-c", command], { env });
    await page.getByRole("link", { name: "medium severity, open" }).waitFor();
    await run(process.execPath, ["--input-type=module", "--eval", script], { env });
    const runs = await request("GET", "/api/v1/runs?agent=shop", undefined, {
      authorization: `Bearer ${tokens.admin}`,
    });
    expect(runs.body.items.map(({ status }) => status)).toEqual(["ok", "ok"]);
  });

  test("shows markup in names and descriptions as text", async () => {
    const name = `<img src=x onerror=alert(1)> a/b?c#d%`;
    const events = stuckRun(name, "<b>run</b>").map((event) =>
      "tool" in event ? { ...event, tool: "<script>alert(2)</script>" } : event,
    );
    const { url } = await serveWith([events]);
    const page = await openPage(url);
    for (const [hash, table] of [
      ["#/", "Agents"],
      ["#/findings", "Findings"],
    ]) {
      await page.goto(hash);
      const rows = page.getByRole("table", { name: table });
      expect(await rows.innerText()).toContain(name);
      expect(await rows.locator("code").innerText()).toContain("<script>alert(2)</script>");
      expect(await rows.locator("img, script").count()).toBe(0);
    }
    await page.getByRole("link", { name, exact: true }).click();
    await page.getByRole("heading", { level: 1, name }).waitFor();
  });
});
