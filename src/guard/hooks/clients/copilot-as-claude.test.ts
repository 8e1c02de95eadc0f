import { expect, test } from "vitest";
import { sessionOf } from "../../../../test/hook-clients.js";
import { serve } from "../../../../test/serve.js";

const timestamp = "2026-03-02T09:00:00Z";

/** Gives the answer to the last result. */
async function play(session, command: string, outputs: string[]) {
  const use = { timestamp, tool_name: "Bash", tool_input: { command } };
  let answer: object;
  for (const text_result_for_llm of outputs) {
    await session.send({ ...use, hook_event_name: "PreToolUse" });
    const tool_result = { result_type: "success", text_result_for_llm };
    answer = await session.send({ ...use, hook_event_name: "PostToolUse", tool_result });
  }
  return answer;
}

test("a call whose results differ is no loop, and one whose results are the same is", async () => {
  const session = sessionOf("claude-code");
  expect(await play(session, "./next.sh", ["north", "south", "east", "west", "up", "down"])).toEqual({});
  const listings = [1, 2, 3].map((shell) => `a.txt\n<shellId: ${shell} completed with exit code 0>`);
  expect(await play(session, "ls", listings)).toEqual({ additionalContext: expect.stringContaining("3 times") });
});

test("a command's exit code is read from its last line, and a reply that is left out is not empty", async () => {
  const { url, request } = await serve();
  const session = sessionOf("claude-code", { env: { TELLTALE_URL: url } });
  await session.send({ ...session.prompt("Deploy the shop"), timestamp });
  await play(session, "./deploy.sh", ["See you\n<exited with exit code 3>"]);
  await play(session, "./deploy.sh --force", ["Deployed\n<exited with exit code 0>"]);
  await session.send({ hook_event_name: "Stop", timestamp, stop_reason: "end_turn" });
  expect((await request("GET", "/api/v1/runs")).body.items).toMatchObject([{ status: "ok", failedToolCalls: 1 }]);
  expect((await request("GET", "/api/v1/findings")).body.items).toEqual([]);
});

test("a subagent's start, which names no event, is no fault", async () => {
  const session = sessionOf("claude-code");
  const start = { sessionId: "s1", timestamp: Date.parse(timestamp), cwd: session.cwd, agentName: "explore" };
  expect(await session.answer(JSON.stringify(start))).toEqual({ output: {}, faults: [] });
});
