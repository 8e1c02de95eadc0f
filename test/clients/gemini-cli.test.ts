import { expect, test } from "vitest";
import { calling, describeClient } from "./client.js";
import { geminiCli } from "./gemini-cli.js";
import { expectRuns, play, TASK } from "./play.js";
import { expectLeftAlone, REPLY, repeating, scenarios } from "./scenarios.js";

const { shell, handBack } = geminiCli;

describeClient(geminiCli, () => {
  scenarios(geminiCli, {
    failingEdit: { verdicts: "- nudge nudge nudge block block", run: "stopped repeated_failure stuck" },
  });

  test("the hook reaches the server from a GitHub workflow, where the client strips its environment", async () => {
    const played = await play(geminiCli, {
      *main() {
        yield shell("ls");
        return REPLY;
      },
      env: { GITHUB_SHA: "0".repeat(40) },
    });
    expectRuns(played, "ok");
  });

  test("a call that the client keeps refusing as invalid is a finding, but no stop", async () => {
    const played = await play(geminiCli, {
      *main() {
        yield* repeating(calling("read_file", { path: "sum.js" }));
        expect(yield shell("cat sum.js")).toContain("exports.sum");
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok repeated_failure stuck");
  });

  test("subagents that each make the same call are no loop", async () => {
    const tasks = [1, 2, 3, 4, 5].map((part) => `${TASK}, part ${part}`);
    function* subagent() {
      yield shell("cat sum.js");
      return handBack("The module adds up prices.");
    }
    const invoke = (prompt: string) => calling("invoke_agent", { agent_name: "generalist", prompt });
    const played = await play(geminiCli, {
      *main() {
        yield { calls: tasks.slice(0, 3).flatMap((task) => invoke(task).calls) };
        for (const task of tasks.slice(3)) yield invoke(task);
        return REPLY;
      },
      subagents: Object.fromEntries(tasks.map((task) => [task, subagent])),
    });
    expectLeftAlone([...played.told, ...tasks.flatMap((task) => played.toldSubagent(task))]);
    expectRuns(played, "ok", ...tasks.map(() => "subagent ok"));
  });
});
