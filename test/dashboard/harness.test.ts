import { expect, test } from "vitest";
import { accessibilityFaults, describeInBrowser, openPage, takeFaults } from "../browser.js";
import { startReceiver } from "../receivers.js";
import { serve } from "../serve.js";

describeInBrowser("the checks on every page", () => {
  test("notice markup from a string, an error, another origin and a nameless button", async () => {
    const [{ url }, other] = await Promise.all([serve(), startReceiver()]);
    const page = await openPage(url);
    await page.evaluate(`document.body.append(document.createElement("button"))`);
    expect((await accessibilityFaults(page)).join()).toContain("button-name");
    expect(takeFaults(page)).toEqual([]);

    const faults: string[] = [];
    const seen = () => faults.push(...takeFaults(page)) && faults.join("\n");
    await page.evaluate(`setTimeout(() => { document.body.innerHTML = "<b>bold</b>"; })`);
    await expect.poll(seen, { timeout: 15_000 }).toMatch(/(?=.*uncaught)(?=.*CSP violation: require-trusted)/s);
    await page.goto(other.url).catch(() => undefined);
    expect(seen()).toContain(`request to another origin: ${other.url}`);
    expect(other.requests).toEqual([]);
  });
});
