import { expect, test } from "vitest";
import { claudeCode } from "./claude-code.js";
import { calling, describeClient, looking, until } from "./client.js";
import { expectRuns, play, RIGHT, runsIn, TASK, WRONG } from "./play.js";
import {
  ADMISSION,
  CLAIM,
  expectLeftAlone,
  MANY,
  REPLY,
  repeating,
  scenarios,
  TESTS,
  verdictsIn,
} from "./scenarios.js";

const { shell, edit } = claudeCode;
const WAITING = { text: "That is under way. I will report when it has ended." };

describeClient(claudeCode, () => {
  scenarios(claudeCode, {
    failingEdit: { verdicts: "- nudge nudge nudge nudge nudge", run: "stopped repeated_failure stuck" },
  });

  test("a failure of the API ends the run as an error", async () => {
    const played = await play(claudeCode, {
      *main() {
        yield shell("ls");
        return { httpStatus: 400, text: "The prompt is malformed" };
      },
    });
    expectRuns(played, "error");
  });

  test("an interrupt cancels the run", async () => {
    const played = await play(claudeCode, {
      *main({ interrupt }) {
        yield shell("ls");
        interrupt();
        return shell("sleep 20");
      },
    });
    expectRuns(played, "cancelled");
  });

  test("tests that end red after the turn deny the claim of the turn that their notification opens", async () => {
    const played = await play(claudeCode, {
      *main({ gate }) {
        const { release } = gate(0);
        yield calling("Bash", { command: TESTS, run_in_background: true });
        release();
        yield WAITING;
        return CLAIM;
      },
    });
    expect(verdictsIn(played.told)).toEqual(["-", "-", "challenge"]);
    expectRuns(played, "ok", "ok false_success");
  });

  test("a look at a running task may say no by its exit code, but not for ever once the task is over", async () => {
    const played = await play(claudeCode, {
      *main({ gate }) {
        const held = gate(MANY);
        const started = yield calling("Bash", { command: TESTS, run_in_background: true });
        const look = shell(`grep -q "^# pass 1" ${/\S+\.output/.exec(started)[0]} && echo done`);
        const meanwhile = yield* looking(look, held);
        expect(meanwhile.match(/Exit code 1/g)).toHaveLength(MANY);
        expectLeftAlone([meanwhile]);
        yield* until(/<task-notification>/, shell("sleep 1"));
        yield* repeating(look, 3);
        return ADMISSION;
      },
    });
    expect(verdictsIn(played.told).at(-1)).toBe("nudge");
    expectRuns(played, "ok stuck");
    expect([played.hook.runs, played.scan.runs]).toMatchObject([[{ failedToolCalls: 0 }], [{ failedToolCalls: 0 }]]);
  });

  test("a subagent that outlives the turn bears out the claim of the next", async () => {
    const played = await play(claudeCode, {
      *main() {
        yield shell(TESTS);
        yield calling("Agent", { description: "Help", prompt: TASK, subagent_type: "general-purpose" });
        yield WAITING;
        return CLAIM;
      },
      subagents: {
        *[TASK]({ source, firstRunEnded }) {
          yield { ...edit(source, WRONG, RIGHT), after: firstRunEnded() };
          yield shell(TESTS);
          return CLAIM;
        },
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok", "subagent ok", "ok");
  });

  test("a subagent that is resumed has a second run", async () => {
    const played = await play(claudeCode, {
      *main({ gate }) {
        const to = /agentId: (\w+)/.exec(yield* claudeCode.delegate(TASK, gate(0)))[1];
        const resumed = yield calling("SendMessage", { to, message: "Read it, too", summary: "Read it" });
        yield* until(/<task-notification>/, shell("sleep 1"), resumed);
        return REPLY;
      },
      subagents: {
        *[TASK]() {
          yield REPLY;
          yield shell("cat sum.js");
          return REPLY;
        },
      },
    });
    expect(runsIn(played.hook).slice(1)).toEqual(["subagent ok", "subagent ok"]);
    expect(runsIn(played.scan)).toEqual(runsIn(played.hook));
  });
});
