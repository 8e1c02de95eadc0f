import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { calling, describeClient, until } from "./client.js";
import { codexWithScripts as codex, script } from "./codex.js";
import { TOKENS_PER_RESPONSE } from "./model-apis.js";
import { expectRuns, play, RIGHT, runsIn, WRONG } from "./play.js";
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

const LOOP = `for (let n = 0; n < ${MANY}; n++) text((await tools.exec_command({ cmd: "ls" })).output);`;
const pause = (ms: number) => `await new Promise((resolve) => setTimeout(resolve, ${ms}));`;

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
        const paced = LOOP.replace(/text.*/, `{ ${pause(300)} $& }`);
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

  test("the same command in one folder after another is no loop, however the folder is written", async () => {
    const run = (workdir: string) => `text(await tools.exec_command({ cmd: "ls", workdir${workdir} }));`;
    const forms = [
      (folder: string) => run(`: "${folder}"`),
      (folder: string) => run(`: '${folder}'`),
      (folder: string) => `const workdir = "${folder}"; ${run("")}`,
      (folder: string) => `${run(`: "${dirname(folder)}"`)} ${run(`: "${folder}"`)}`,
    ];
    const played = await play(codex, {
      *main({ source }) {
        for (const [index, form] of forms.entries()) {
          for (const name of ["a", "b", "c"]) {
            const folder = join(dirname(source), `${index}`, name);
            mkdirSync(folder, { recursive: true });
            expect(yield script(form(folder))).toContain('"exit_code":0');
          }
        }
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("the same script again and again is a loop, also if its folder is a variable", async () => {
    const played = await play(codex, {
      *main() {
        yield* repeating(script('const workdir = "."; text(await tools.exec_command({ cmd: "ls", workdir }))'));
        return REPLY;
      },
    });
    expect(verdictsIn(played.told).join(" ")).toBe("- - nudge nudge block block stop");
    expectRuns(played, "stopped stuck");
  });

  test.each([
    ["green", "false", "ok"],
    ["red", "true", "ok false_success"],
  ])("long commands side by side each keep their own result when the tests are %s", async (colour, other, run) => {
    const played = await play(codex, {
      *main({ source, gate }) {
        if (colour === "green") yield codex.edit(source, WRONG, RIGHT);
        const { release } = gate(0);
        const commands = [`while [ -e gate ]; do sleep 0.1; done; ${other}`, `${TESTS} > /dev/null`];
        const [first, second] = commands.map((cmd) => `tools.exec_command({ cmd: "${cmd}", yield_time_ms: 250 })`);
        const started = yield script(`(await Promise.all([${first}, ${second}])).reverse().forEach((r) => text(r))`);
        release();
        for (const [session] of started.matchAll(/"session_id":\d+/g))
          yield* until(/"exit_code"/, script(`text(await tools.write_stdin({ ${session} }))`));
        return CLAIM;
      },
    });
    expectRuns(played, run);
  });

  test("a script's loop is one attempt while the model sleeps, by its tool or by a script", async () => {
    const played = await play(codex, {
      *main() {
        const probe = 'await tools.exec_command({ cmd: "cat missing" });';
        const paced = LOOP.replace(/text.*/, `{ $& ${probe} ${pause(100)} }`);
        const started = yield script(`// @exec: {"yield_time_ms": 100}\n${paced}`);
        yield* repeating(calling("sleep", { duration_ms: 400 }, "clock"), 4);
        yield* repeating(script(`${pause(400)} text("waited")`), 4);
        yield* until(/Script completed/, calling("wait", { cell_id: /cell ID (\w+)/.exec(started)[1] }));
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("sleeping by its own tool or by a script is left alone", async () => {
    const played = await play(codex, {
      *main() {
        yield* repeating(calling("sleep", { duration_ms: 50 }, "clock"));
        yield* repeating(script(`${pause(50)} text("waited")`));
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

  test("a reply that exceeds a token budget is a finding, but nothing is left to stop", async () => {
    const played = await play(codex, {
      *main() {
        yield codex.shell("ls");
        return REPLY;
      },
      config: { budget: { maxTokensPerRun: TOKENS_PER_RESPONSE } },
    });
    expectRuns(played, "ok budget_exceeded");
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
