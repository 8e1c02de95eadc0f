import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { calling, describeClient, until } from "./client.js";
import { codexWithScripts as codex, script } from "./codex.js";
import { TOKENS_PER_RESPONSE } from "./model-apis.js";
import { expectRuns, play, runsIn } from "./play.js";
import { ADMISSION, expectLeftAlone, MANY, REPLY, repeating, scenarios, TESTS, verdictsIn } from "./scenarios.js";

const LOOP = `for (let n = 0; n < ${MANY}; n++) text((await tools.exec_command({ cmd: "ls" })).output);`;

describeClient(codex, () => {
  scenarios(codex, {
    failingEdit: { verdicts: "- - nudge nudge block block stop", run: "stopped repeated_failure stuck" },
    hearsStop: true,
  });

  test("a loop inside one script is one attempt, and a scan sees its commands", async () => {
    const played = await play(codex, {
      *main() {
        yield script(LOOP);
        return REPLY;
      },
    });
    expect(played.told[0].match(/sum\.test\.js/g)).toHaveLength(MANY);
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
    const totals = { toolCalls: MANY, tokens: 2 * TOKENS_PER_RESPONSE };
    expect([played.hook.runs, played.scan.runs]).toMatchObject([[totals], [totals]]);
  });

  test("it is one attempt without a rollout too", async () => {
    const played = await play(codex, {
      *main() {
        yield script(LOOP);
        return REPLY;
      },
      args: ["--ephemeral"],
    });
    expectLeftAlone(played.told);
    expect(runsIn(played.hook)).toEqual(["ok"]);
  });

  test("it is one attempt while the model waits for the script", async () => {
    const played = await play(codex, {
      *main() {
        const pause = "await new Promise((resolve) => setTimeout(resolve, 300));";
        const paced = LOOP.replace(/text.*/, `{ ${pause} $& }`);
        const started = yield script(`// @exec: {"yield_time_ms": 100}\n${paced}`);
        const wait = calling("wait", { cell_id: /cell ID (\w+)/.exec(started)[1], yield_time_ms: 300 });
        yield* until(/Script completed/, wait);
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("scripts that run side by side each keep their own calls", async () => {
    const played = await play(codex, {
      *main({ source }) {
        const moves = [codex.edit(source, "nothing", "more"), codex.shell("ls"), codex.shell("cat sum.js")];
        yield { calls: moves.flatMap(({ calls }) => calls) };
        return REPLY;
      },
    });
    const totals = { toolCalls: 3, failedToolCalls: 1 };
    expect([played.hook.runs, played.scan.runs]).toMatchObject([[totals], [totals]]);
  });

  test("polling a command that is long over is a finding", async () => {
    const played = await play(codex, {
      *main({ gate }) {
        const told = yield* codex.inBackground(TESTS, gate(0));
        yield* repeating(script(`await tools.write_stdin({ ${/"session_id":\d+/.exec(told)[0]} })`), 4);
        return ADMISSION;
      },
    });
    expectRuns(played, "ok stuck");
  });

  test("a script that keeps throwing is a finding, but no stop, since the model cannot be warned", async () => {
    const played = await play(codex, {
      *main() {
        yield* repeating(script("text(await tools.list_files())"));
        expect(yield codex.shell("ls")).toContain("sum.test.js");
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok repeated_failure stuck");
  });

  test("the same command in one folder after another is no loop", async () => {
    const played = await play(codex, {
      *main({ source }) {
        yield codex.shell("mkdir 1 2 3 4 5");
        for (const folder of ["1", "2", "3", "4", "5"]) {
          const workdir = JSON.stringify(join(dirname(source), folder));
          yield script(`text(await tools.exec_command({ cmd: "ls", workdir: ${workdir} }))`);
        }
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("its own tool for sleeping is left alone", async () => {
    const played = await play(codex, {
      *main() {
        yield* repeating(calling("sleep", { duration_ms: 50 }, "clock"));
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("a token budget stops the run, and the person is told why", async () => {
    const played = await play(codex, {
      *main() {
        for (let n = 0; n < MANY; n++) if ((yield codex.shell(`echo ${n}`)).includes("Telltale stopped")) break;
        return REPLY;
      },
      config: { budget: { maxTokensPerRun: 2 * TOKENS_PER_RESPONSE } },
      args: ["--json"],
    });
    expect(verdictsIn(played.told).at(-1)).toBe("stop");
    expect(played.printed).toMatch(/Telltale stopped this run\. .*tokens/);
    expectRuns(played, "stopped budget_exceeded");
  });

  test("an interrupt cancels the run", async () => {
    const played = await play(codex, {
      *main({ interrupt }) {
        yield codex.shell("ls");
        interrupt();
        return codex.shell("sleep 20");
      },
    });
    expectRuns(played, "cancelled");
  });
});
