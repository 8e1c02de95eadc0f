import { expect, test } from "vitest";
import { copilotSession, opencodeSession } from "../../../test/played-clients.js";
import { serve } from "../../../test/serve.js";

const testRun = (output: string) => [{ tool: "bash", args: { command: "npm test" }, run: () => output }];
const [RED, GREEN] = [testRun("Tests  2 failed | 3 passed (5)"), testRun("Tests  5 passed (5)")];
const CLAIM = "All tests pass.";

test.each([
  ["Copilot CLI", copilotSession],
  ["OpenCode", opencodeSession],
])("%s: a reply is sent back after a red run, but not if a later call went unseen", async (_name, start) => {
  const isSentBack = async (unseen) => {
    const session = start();
    await session.prompt("Mend the tests");
    await session.request();
    await session.call(RED);
    if (unseen) expect(await session.call(unseen, false)).toMatchObject([{ hasRun: true }]);
    await session.request();
    return (await session.reply(CLAIM)) !== undefined;
  };
  expect([await isSentBack(undefined), await isSentBack(GREEN)]).toEqual([true, false]);
});

test("OpenCode: the person is told once of a hook that fails", async () => {
  const session = opencodeSession();
  await session.call([...RED, ...GREEN], false);
  await session.request();
  expect(session.toasts).toEqual([expect.stringContaining("telltale doctor")]);
});

test("Copilot CLI: a call that the person refuses leaves no gap", async () => {
  const session = copilotSession();
  await session.prompt("Mend the tests");
  await session.call(RED);
  const [toolName, toolArgs] = ["bash", { command: "rm -r old" }];
  await session.send("preToolUse", { toolName, toolArgs });
  session.note("tool.execution_start", { toolCallId: "rm", toolName, arguments: toolArgs });
  session.note("tool.execution_complete", { toolCallId: "rm", error: { code: "rejected", message: "Not now" } });
  expect(await session.reply(CLAIM)).toContain("2 failures");
});

test("Copilot CLI: a prompt steers the open run, unless that was interrupted or has failed", async () => {
  const { url, request } = await serve();
  const session = copilotSession({ TELLTALE_URL: url });
  await session.prompt("Mend the tests");
  await session.prompt("Begin with the cart");
  session.note("abort");
  await session.prompt("Mend the till");
  session.note("session.error", { message: "Overloaded" });
  await session.end();
  const { items } = (await request("GET", "/api/v1/runs")).body;
  expect(items.map(({ agent, status }) => `${agent} ${status}`).sort()).toEqual([
    "copilot-cli/shop cancelled",
    "copilot-cli/shop error",
  ]);
});
