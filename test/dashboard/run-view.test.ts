import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { expect, test, vi } from "vitest";
import { accessibilityFaults, describeInBrowser, openPage } from "../browser.js";
import { call, end, type Script, shell, start, times } from "../scenario.js";
import { serve } from "../serve.js";

vi.setConfig({ testTimeout: 90_000 });

const RUN = "#/agents/team%2Fbot/runs/r";
const search = call("search", { q: "tea" }, "nothing");
const reads = (count: number, from = 0) =>
  times(count, (index) => call("read", { page: from + index }, `text of page ${from + index}.`));
const inRun = (run: string, script: Script) => script.flat(9).map((event) => ({ run, ...event }));

/** A server that holds the script, as the run `r` unless an event names another. */
async function holding(script: Script, config = {}, token?: string) {
  const { url, request } = await serve(config);
  const headers = token ? { authorization: `Bearer ${token}` } : {};
  let time = Date.now() - 60_000;
  async function send(more: Script, query = "") {
    const events = inRun("r", more).map((event) => ({ agent: "team/bot", time: time++, ...event }));
    const { body } = await request("POST", `/api/v1/events${query}`, events, headers);
    expect(body.accepted).toBe(events.length);
    return body.findings;
  }
  const findings = await send(script);
  const stuck = findings.find(({ type }) => type === "stuck");
  return { url, send, stuck, open: (query = "", options = {}) => openPage(`${url}/${RUN}${query}`, options) };
}

const row = (page: Page, name: string | RegExp) => page.getByRole("treeitem", { name });
const details = (page: Page) => page.getByRole("region", { name: "Details" });
const selected = (page: Page) => page.getByRole("treeitem", { selected: true });
const eventually = <Value>(read: () => Promise<Value>) => expect.poll(read, { timeout: 30_000 });

/** In the window, within its scroller, and under nothing else. */
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(element.ownerDocument.elementFromPoint(x + width / 2, y + height / 2));
  });

describeInBrowser("the run view", () => {
  test("shows the ledger of claims, with a link from each claim to its evidence", async () => {
    const reply = "All tests pass. I pushed it <b>now</b>. All done.";
    const { open } = await holding([
      start({ input: "Ship it." }),
      inRun("helper", [start({ parent: "r" }), shell("pytest", "9 passed in 1s"), end()]),
      shell("git push", "fatal: no remote", 128),
      end({ reply }),
    ]);
    const page = await open();
    const claims = page.getByRole("list", { name: "Claims" }).getByRole("listitem");
    await eventually(() => claims.allTextContents()).toEqual([
      "ContradictedThe work was pushed I pushed it <b>now</b>. The last push failed.Step 3",
      expect.stringMatching(/^Not checkedThe work is finished/),
      "SupportedThe tests pass All tests pass. The last test run succeeded.Step 2 of another run",
    ]);
    expect(await accessibilityFaults(page)).toEqual([]);
    await claims.getByRole("link", { name: "Step 3" }).click();
    await eventually(() => selected(page).textContent()).toContain("git push");
    await claims.getByRole("link", { name: "Step 2 of another run" }).click();
    await eventually(() => selected(page).textContent()).toContain("pytest");
  });

  test("lands a finding's link on its step and explains it, on a desktop and on a phone", async () => {
    const { open, stuck } = await holding([start(), reads(150), times(3, () => search), reads(30, 150), end()]);
    const phone = { viewport: { width: 375, height: 700 }, colorScheme: "dark" };
    for (const options of [{}, phone]) {
      const page = await open(`?finding=${stuck.id}`, options);
      await details(page).getByText("What to do.").waitFor();
      await eventually(() => selected(page).textContent()).toMatch(/^306search.*Stuck/);
      await eventually(() => isInSight(selected(page))).toBe(true);
      expect(await isInSight(details(page).getByText("Stuck", { exact: true }))).toBe(true);
      expect(await details(page).textContent()).toContain(stuck.description.replaceAll("`", ""));
      expect(await page.getByRole("list", { name: "Findings" }).textContent()).toContain(`Steps 306–${stuck.step}`);
      expect(await row(page, "Part of: Stuck").count()).toBe(2);
      expect(await page.evaluate("document.documentElement.scrollWidth <= innerWidth")).toBe(true);
      expect(await accessibilityFaults(page)).toEqual([]);

      await page.getByRole("button", { name: "Step 302" }).click();
      await eventually(() => selected(page).textContent()).toMatch(/^302search/);
      expect(page.url()).toContain(`finding=${stuck.id}&step=302`);
    }
  });

  test("folds repeats, unfolds them by pointer and by keys, and finds a step within them", async () => {
    const { open, url } = await holding([start(), times(14, () => search), end()], { guard: { mode: "observe" } });
    const page = await open();
    await row(page, "Same call × 14").waitFor();
    const calls = () => row(page, "q: tea").count();
    expect(await calls()).toBe(3);
    await row(page, "Show 11 more repeats").click();
    await eventually(calls).toBe(14);
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("Enter");
    await row(page, "Show 10 more repeats").waitFor();
    await page.keyboard.press("j");
    await eventually(() => selected(page).textContent()).toMatch(/^2search/);
    await page.keyboard.press("n");
    await eventually(() => selected(page).textContent()).toMatch(/^6search.*Stuck/);
    await page.keyboard.press("Escape");
    await details(page).getByText("About this run").waitFor();

    await page.goto(`${url}/${RUN}?step=21`);
    await eventually(() => selected(page).textContent()).toMatch(/^20search/);
    await page.getByRole("searchbox").fill("coffee");
    await page.getByText("No step matches").waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await page.getByRole("button", { name: "Show all steps" }).click();
    await selected(page).waitFor();
  });

  test("shows markup from an agent as text, and a long result on demand", async () => {
    const markup = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
    const output = `${markup}\n\u202egpj.exe\n${"line\n".repeat(60)}the last line`;
    const { open } = await holding(times(3, () => call("<i>fetch</i>", { [markup]: markup }, output)));
    const page = await open();
    await row(page, /^5 /).click();
    const result = details(page).locator("pre", { hasText: "the last line" });
    expect(await result.textContent()).toBe(output.replace("\u202e", "\\u202e"));
    const cut = (await result.boundingBox()).height;
    await page.getByRole("button", { name: "Show all 63 lines" }).click();
    await eventually(async () => (await result.boundingBox()).height).toBeGreaterThan(cut * 3);
    await page.getByText("Stored events").click();
    await details(page).getByText('"type": "tool_result"').waitFor();
    expect(await selected(page).textContent()).toContain(`<i>fetch</i>${markup}`);
    expect(await page.locator("main :is(img, script, i)").count()).toBe(0);
  });

  test("nests subagents, tells of their findings, and opens them for a link", async () => {
    const [asked, answered] = call("delegate", {});
    const grandchild = inRun("g", [start({ parent: "c" }), call("grep", {}, "deep down"), end()]);
    const child = inRun("c", [start({ parent: "r" }), times(3, () => search), grandchild, end()]);
    const page = await (await holding([start(), asked, child, answered, end()])).open();
    await row(page, "Subagent").waitFor();
    expect(await row(page, "search").count()).toBe(0);
    await page.getByRole("button", { name: "In a subagent" }).click();
    await details(page).getByText("Stuck", { exact: true }).waitFor();
    await row(page, /Subagent 1 call/).click();
    await row(page, "grep").click();
    expect(page.url()).toContain("subagent=g&step=2");

    await page.reload();
    await eventually(() => selected(page).getAttribute("aria-level")).toBe("4");
    await details(page).getByText("deep down").waitFor();
    await details(page).getByRole("link", { name: "g", exact: true }).click();
    await page.getByRole("heading", { level: 1, name: "g" }).waitFor();
  });

  test("nests a subagent that runs under another agent's name, and links both ways", async () => {
    const [asked, answered] = call("delegate", {});
    const events = inRun("c", [start({ parent: "r" }), call("grep", {}, "deep down"), end()]);
    const child = events.map((event) => ({ ...event, agent: "aide" }));
    const page = await (await holding([start(), asked, child, answered, end()])).open();
    await row(page, "Subagent").click();
    await row(page, "grep").click();
    await page.reload();
    await details(page).getByText("deep down").waitFor();
    await details(page).getByRole("link", { name: "c", exact: true }).click();
    await page.getByRole("heading", { level: 1, name: "c" }).waitFor();
    expect(page.url()).toContain("aide");
    await page.getByRole("link", { name: "r", exact: true }).first().click();
    await row(page, "delegate").waitFor();
  });

  test("shows the guard's verdicts, and of an imported run what they would have been", async () => {
    const loop = times(9, () => search);
    const { open, send, url } = await holding(loop);
    await send(inRun("old", loop), "?import=true");
    const page = await open();
    await row(page, "Block").first().click();
    await details(page).getByText("The agent made the call all the same.").waitFor();
    expect([await row(page, "Nudge").count(), await row(page, "Stop").count()]).toEqual([2, 1]);
    await page.getByText("Its message to the model").click();
    await details(page)
      .getByText(/^Telltale/)
      .waitFor();

    await page.goto(`${url}/#/agents/team%2Fbot/runs/old`);
    await row(page, "Would have stopped").click();
    await details(page).getByText("The guard would have stopped the run.").waitFor();
  });

  test("downloads the report from a server that needs a token", async () => {
    const tokens = { admin: "admin-token-of-this-test", read: "read-token-of-this-test" };
    const page = await (await holding([times(3, () => search)], { server: { tokens } }, tokens.admin)).open();
    await page.getByLabel("Token").fill(tokens.read);
    await page.keyboard.press("Enter");
    for (const [name, extension, opening] of [
      ["HTML report", "html", /^<!doctype html>/i],
      ["Markdown", "md", /^# /],
      ["Export", "jsonl", /^\{"type":/],
    ] as const) {
      const [file] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name }).click()]);
      expect(file.suggestedFilename()).toBe(`telltale-team-bot-r.${extension}`);
      const report = readFileSync(await file.path(), "utf8");
      expect(report).toMatch(opening);
      expect(report).toContain(name === "Export" ? "search" : "stuck");
    }
  });

  test("waits for a run that is missing, follows it as it grows, and leaves a reader in place", async () => {
    const { open, send } = await holding(inRun("other", [start()]));
    const page = await open();
    await page.getByText("The server has no such run").waitFor();
    await send([start(), reads(2)]);
    await page.getByText("No findings so far").waitFor();
    await send(reads(60, 2));
    await eventually(() => isInSight(row(page, "page 61."))).toBe(true);

    await page.getByRole("tree").press("Home");
    await send(times(3, () => search));
    await page.getByRole("list", { name: "Findings" }).getByText("Stuck").waitFor();
    expect(await isInSight(row(page, "page 0."))).toBe(true);
    await page.getByRole("button", { name: "Follow the run" }).click();
    await row(page, "Same call × 3").waitFor();
    await send([end({ reply: "No tea." })]);
    await eventually(() => isInSight(row(page, "No tea."))).toBe(true);
    await page.getByText("Finished").waitFor();
  });

  test("says what it could not load or find", async () => {
    const page = await (await holding([start(), end()])).open("?finding=gone&step=99");
    await page.getByText("This run has no finding with the id in the link.").waitFor();
    await page.getByText("This run has no stored step 99.").waitFor();
    await page.route("**/api/v1/runs/**", (route) => route.abort());
    await page.reload();
    await page.getByText("This could not be loaded").waitFor();
    await page.unroute("**/api/v1/runs/**");
    // Not a click, since the stream's opening may already have led to another try.
    await page.evaluate(`document.querySelector("[role=alert] button")?.click()`);
    await row(page, "End").waitFor();
  });

  test("keeps the page small for a run of 10,000 events, and reaches any of them", async () => {
    const page = await (await holding([start(), reads(4999), end()])).open("?step=9001");
    const elements = () => page.locator("main *").count();
    await page.getByText("10,000 steps", { exact: true }).waitFor({ timeout: 60_000 });
    await eventually(() => isInSight(row(page, "page 4499."))).toBe(true);
    expect(await elements()).toBeLessThan(1500);
    await page.getByRole("tree").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
    await eventually(() => isInSight(row(page, "page 2503."))).toBe(true);
    expect(await elements()).toBeLessThan(1500);
    await page.getByRole("searchbox").fill("page 777.");
    await page.getByText("1 match", { exact: true }).waitFor();
    expect(await isInSight(row(page, "page 777."))).toBe(true);
  });
});
