import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { accessibilityFaults, describeInBrowser, openPage } from "../browser.js";
import { serve, stuckRun } from "../serve.js";
import { calmRun, falseSuccessRun, rowNames, serveWith, soon } from "./scenes.js";

const TOKENS = { admin: "admin-0123456789abcdef", read: "read-0123456789abcdef", ingest: "ingest-0123456789abcdef" };

async function signIn(page: Page, token: string) {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Sign in" }).click();
}

describeInBrowser("the frame", () => {
  test("signs in with the read or the admin token, and keeps the link that was followed", async () => {
    const { url } = await serve({ server: { tokens: TOKENS } });
    const page = await openPage(`${url}/#/findings?severity=high`);
    await signIn(page, "a-guess");
    await page.getByText("This is not one of this server's tokens.").waitFor();
    expect(await accessibilityFaults(page)).toEqual([]);
    await signIn(page, TOKENS.ingest);
    await page.getByText("This is the ingest token").waitFor();

    await signIn(page, TOKENS.read);
    await page.getByText("No finding matches").waitFor();
    await page.reload();
    await page.getByText("Read-only").waitFor();
    expect(page.url()).toBe(`${url}/#/findings?severity=high`);
    expect(await page.evaluate("localStorage.length")).toBe(0);

    await page.getByRole("button", { name: "Sign out" }).click();
    expect(await page.evaluate("sessionStorage.length")).toBe(0);
    await page.getByLabel("Stay signed in").check();
    await signIn(page, TOKENS.admin);
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    const second = await page.context().newPage();
    await second.goto(url);
    await second.getByText("Connect your first agent").waitFor();
    expect(await second.getByText("Read-only").count()).toBe(0);
    expect(await accessibilityFaults(second)).toEqual([]);
    await second.getByRole("button", { name: "Sign out" }).click();
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
  });

  test("says when it is cut off, catches up when the server is back, and asks for a token that it now needs", async () => {
    const first = await serveWith([calmRun("a")]);
    const place = { port: Number(new URL(first.url).port), database: first.database };
    const page = await openPage(first.url);
    await soon(() => rowNames(page)).toEqual(["a"]);

    await first.server.close();
    const banner = page.getByRole("alert").getByText("No connection to the server");
    await banner.waitFor();
    expect(await rowNames(page)).toEqual(["a"]);
    expect(await accessibilityFaults(page)).toEqual([]);

    // On another port, so that the page cannot hear of it through the stream.
    const aside = await serve({ server: { database: first.database } });
    await aside.request("POST", "/api/v1/events", stuckRun("b", "r1"));
    await aside.server.close();
    await page.waitForEvent("requestfailed", (request) => request.url().includes("/stream"));
    const second = await serve({ server: place });
    await soon(() => rowNames(page)).toEqual(["b", "a"]);
    await banner.waitFor({ state: "detached" });

    await second.server.close();
    await serve({ server: { ...place, tokens: TOKENS } });
    await page.getByRole("heading", { name: "Sign in" }).waitFor();
  });

  test("tells loading and failure apart from an empty fleet, and a wrong address from a view", async () => {
    const page = await openPage(`${(await serve()).url}/#/nowhere`);
    // From here on nothing changes, so only the button loads again.
    await page.getByRole("status").getByText("Live").waitFor();
    await page.getByText("There is no view at this address").waitFor();
    let release: () => void;
    const held = new Promise<void>((resolve) => {
      release = resolve;
    });
    await page.route("**/api/v1/agents", (route) =>
      held.then(() => route.fulfill({ status: 502, body: "Bad Gateway" })),
    );
    await page.getByRole("link", { name: "Go to the fleet" }).click();
    await page.getByRole("status").getByText("Loading").waitFor();
    release();
    await page.getByRole("alert").getByText("502").waitFor();
    await page.unrouteAll({ behavior: "wait" });
    await page.getByRole("button", { name: "Try again" }).click();
    await page.getByText("Connect your first agent").waitFor();
  });

  test("works under a proxy's path prefix", async () => {
    const { url } = await serveWith([calmRun("a")]);
    const page = await openPage(`${url}/api/v1/health`);
    await page.route("**/*", (route) => {
      const asked = route.request().url();
      return asked.startsWith(`${url}/ops/`) ? route.continue({ url: asked.replace("/ops/", "/") }) : route.abort();
    });
    await page.goto(`${url}/ops/`);
    await soon(() => rowNames(page)).toEqual(["a"]);
    await page.getByRole("status").getByText("Live").waitFor();
    expect(page.url()).toBe(`${url}/ops/`);
  });

  test("can be used by keyboard alone", async () => {
    const { url } = await serveWith([calmRun("calm"), stuckRun("looper", "r1")]);
    const page = await openPage(url);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await soon(() => rowNames(page)).toHaveLength(2);
    await press("j", "j", "k", "Tab", "Tab", "Enter");
    await page.waitForURL(/#\/agents\/looper\/runs\/r1\?finding=/);
    await press("2");
    await page.getByRole("table", { name: "Incidents" }).waitFor();
    await press("j", "Enter");
    await page.getByRole("button", { name: "Acknowledge" }).waitFor();
    await press("u");
    await page.waitForURL(/#\/incidents$/);
    await press("3");
    await page.getByRole("heading", { level: 1, name: "Findings" }).waitFor();
    await press("1");
    await soon(() => rowNames(page)).toHaveLength(2);
    await press("?");
    await page.getByRole("dialog", { name: "Keyboard shortcuts" }).waitFor();
    await press("Escape", "/", "c", "a");
    await soon(() => rowNames(page)).toEqual(["calm"]);
  });

  test.each([
    ["light", 1280],
    ["dark", 1280],
    ["light", 360],
  ] as const)("is accessible and fits in the %s theme at %i px", async (colorScheme, width) => {
    const { url } = await serveWith([calmRun("long-".repeat(20)), stuckRun("looper", "r1"), falseSuccessRun("liar")]);
    const page = await openPage(url, { colorScheme, viewport: { width, height: 800 } });
    for (const [hash, last] of [
      ["#/", ".fleet-table"],
      ["#/incidents", ".incident-table"],
      ["#/findings", "main:has(canvas) .findings-table"],
    ]) {
      await page.goto(hash);
      await page.locator(last).waitFor();
      expect(await accessibilityFaults(page)).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBeLessThanOrEqual(width);
      for (const cell of await page.locator("tbody tr:first-child > :visible").all()) {
        const box = await cell.boundingBox();
        expect(box.x + box.width).toBeLessThanOrEqual(width);
      }
    }
  });

  test("follows the system's theme until one is chosen, and remembers that", async () => {
    const page = await openPage((await serve()).url, { colorScheme: "dark" });
    const ground = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
    const dark = await ground();
    await page.getByRole("button", { name: "Switch to light" }).click();
    const light = await ground();
    expect(light).not.toBe(dark);
    await page.reload();
    await page.getByRole("button", { name: "Theme: light" }).waitFor();
    expect(await ground()).toBe(light);
  });
});
