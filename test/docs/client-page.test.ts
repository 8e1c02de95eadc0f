import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { OrchestrationClient } from "../../src/guard/client/orchestration-client.js";
import { runNode } from "../e2e/running-node.js";
import { ROOT } from "../e2e/telltale.js";
import { serve } from "../serve.js";

const PAGE = readFileSync(join(ROOT, "docs", "client.md"), "utf8");

test("names every method of the client", () => {
  const methods = Object.getOwnPropertyNames(OrchestrationClient.prototype).filter((name) => name !== "constructor");
  expect(methods.filter((name) => !PAGE.includes(`\`${name}\``))).toEqual([]);
});

test("its examples forward a run, and then resume the agent", async () => {
  const { url, request } = await serve();
  await request("POST", "/api/v1/processes", { name: "orders" });
  await request("POST", "/api/v1/processes/orders/suspend");
  for (const [, example] of PAGE.matchAll(/^```ts\n(.*?)^```$/gms)) {
    const code = example
      .replace("agent-telltale", pathToFileURL(join(ROOT, "dist", "index.js")).href)
      .replace("http://127.0.0.1:4318", url)
      .replace("60_000", "100");
    expect(await runNode(["--input-type=module", "-e", code], { env: { TELLTALE_URL: url } })).toMatchObject({
      status: 0,
    });
  }
  const { body } = await request("GET", "/api/v1/processes/orders");
  expect(body).toMatchObject({ state: "running", invocation_count: 1 });
});
