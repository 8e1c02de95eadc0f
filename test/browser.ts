// Real Chromium for the dashboard's tests. The page comes from dist/dashboard, so build first.
import { accessSync, constants, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, isAbsolute, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { describeWithPrograms } from "./programs.js";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const EXECUTABLE = (process.env.CHROMIUM_PATH ? [process.env.CHROMIUM_PATH] : NAMES).map(locate).find(Boolean);
/** Beyond Playwright's own, which already stop updates, sync and background requests. */
const FLAGS = ["--disable-gpu", "--disable-quic"];
const WAIT_MS = 15_000;
const TEST_LIMIT_MS = 60_000;

let browser: Promise<Browser> | undefined;

/** A suite that may call `openPage`. Its browser starts with the first page and ends with the suite: use one a file. */
export function describeInBrowser(title: string, body: () => void): void {
  describeWithPrograms([EXECUTABLE ?? process.env.CHROMIUM_PATH ?? "chromium"], title, () => {
    afterAll(async () => {
      const started = browser;
      browser = undefined;
      await (await started)?.close();
    }, TEST_LIMIT_MS);
    body();
  });
}

/**
 * Call it inside a test. The page has storage of its own, and is closed when the test finishes. The test then fails if
 * the page broke its Content-Security-Policy, threw, or asked another origin for anything; such a request is not sent.
 */
export async function openPage(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  browser ??= chromium.launch({ executablePath: EXECUTABLE, args: FLAGS });
  const context = await (await browser).newContext({
    viewport: { width: 1280, height: 800 },
    locale: "en-US",
    timezoneId: "UTC",
    reducedMotion: "reduce",
    baseURL: url,
    ...options,
  });
  context.setDefaultTimeout(WAIT_MS);
  const faults = new Set<string>();
  onTestFinished(async () => {
    await context.close();
    expect([...faults], "faults of the page").toEqual([]);
  }, TEST_LIMIT_MS);

  const { origin } = new URL(url);
  await context.route(
    (asked) => asked.origin !== origin,
    (route) => {
      faults.add(`request to another origin: ${route.request().url()}`);
      return route.abort();
    },
  );
  context.on("weberror", (error) => faults.add(`uncaught: ${error.error().stack ?? error.error()}`));
  await context.exposeFunction("reportViolation", (text: string) => faults.add(`CSP violation: ${text}`));
  await context.addInitScript(`addEventListener("securitypolicyviolation", (event) =>
    reportViolation([event.violatedDirective, event.blockedURI, event.sample].join(" ").trim()))`);
  const page = await context.newPage();
  FAULTS.set(page, faults);
  await page.goto(url);
  return page;
}

const FAULTS = new WeakMap<Page, Set<string>>();

/** The faults so far, which then no longer fail the test. For a test that provokes one. */
export function takeFaults(page: Page): string[] {
  const faults = [...FAULTS.get(page)];
  FAULTS.get(page).clear();
  return faults;
}

/** What axe-core objects to in the page as it stands, one line for each element. Expect `[]`. */
export async function accessibilityFaults(page: Page): Promise<string[]> {
  // Evaluated through the debugger, since the page's policy rightly refuses a script tag.
  await page.evaluate(readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8"));
  const { violations } = await page.evaluate(`axe.run({ resultTypes: ["violations"], preload: false })`);
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary.replace(/\s+/g, " ")}`),
  );
}

function locate(name: string): string | undefined {
  const paths = isAbsolute(name) ? [name] : (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name));
  return paths.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
