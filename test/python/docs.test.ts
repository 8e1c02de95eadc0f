import { expect, test } from "vitest";
import { connectRecipes } from "../../dashboard/fleet/connect-recipes.js";
import { block } from "../docs/pages.js";
import { serve } from "../serve.js";
import { describeWithPython, python } from "./environment.js";

const EXAMPLES = block("python sh 2").trim().split("\n");
/** What the page's LangChain example takes for granted. */
const SCRIPTED_AGENT = `
import runpy
from langchain.agents import create_agent
example = runpy.run_path("examples/python/langchain_agent.py")
model, tools = example["model"], [example["search"]]
`;

/** What the comments after `print` say that it prints. */
const promisedBy = (code: string) => [...code.matchAll(/print\(.*# (.*\n)/g)].map(([, line]) => line).join("");

describeWithPython("Python in the docs", () => {
  test("the README's example gets its nudge", async () => {
    expect((await python(["-c", block("README python 1")])).stdout).toContain("3 times in a row");
  });

  test.each([1, 3, 4])("example %i prints what its comments say", async (place) => {
    const code = block(`python python ${place}`);
    const env = code.includes("TELLTALE_URL") ? { TELLTALE_URL: (await serve()).url } : {};
    expect(await python(["-c", code], { env })).toMatchObject({ status: 0, stdout: promisedBy(code) });
  });

  test("the LangChain example guards its agent", async () => {
    const { status, stderr } = await python(["-c", SCRIPTED_AGENT + block("python python 2")]);
    expect(stderr).toContain("telltale: orders: stuck");
    expect(status).toBe(0);
  }, 300_000);

  test.each(EXAMPLES)("%s is stopped after four searches", { timeout: 300_000 }, async (line) => {
    const { status, stdout, stderr } = await python(line.split(" ").slice(1));
    expect(stdout, stderr).toMatch(/^(?:Searching for blue mug\n){4}Telltale stopped this run/);
    expect(status).toBe(0);
  });

  test("the dashboard's recipe connects an agent", async () => {
    const tokens = { ingest: "ingest-token-for-tests", admin: "admin-token-for-tests" };
    const { url, request } = await serve({ server: { tokens } });
    const { code } = connectRecipes(url, true).find(({ name }) => name === "Python");
    expect(await python(["-c", code], { env: { TELLTALE_TOKEN: tokens.ingest } })).toMatchObject({ stderr: "" });
    const { body } = await request("GET", "/api/v1/runs?agent=shop", undefined, {
      authorization: `Bearer ${tokens.admin}`,
    });
    expect(body.items).toMatchObject([{ status: "ok" }]);
  });
});
