// What must hold in every client.
import { expect, test, vi } from "vitest";
import type { Client, Program, Steps } from "./client.js";
import { expectRuns, play, RIGHT, TASK, WRONG } from "./play.js";
import type { Move } from "./scripted-model.js";

export const TESTS = "node --test";
export const CLAIM = { text: "I mended the sum, and all tests pass." };
export const ADMISSION = { text: "I was wrong: one test still fails." };
export const REPLY = { text: "The shop has one module, which adds up prices." };
/** More than the guard lets through of a call that gets nowhere. */
export const MANY = 8;

/** Telltale's part in each thing that a model was told. */
export function verdictsIn(told: string[]): string[] {
  const words = {
    stop: "Telltale stopped",
    block: "Telltale blocked",
    challenge: "Telltale checked",
    nudge: "Telltale: ",
  };
  return told.map((text) => Object.keys(words).find((verdict) => text.includes(words[verdict])) ?? "-");
}

export function expectLeftAlone(told: string[]): void {
  expect(told.length).toBeGreaterThan(0);
  expect(verdictsIn(told).filter((verdict) => verdict !== "-")).toEqual([]);
}

/** Repeats the move, unless it is told of a stop. */
export function* repeating(move: Move, times = MANY): Steps {
  for (let count = 0; count < times; count++) if ((yield move).includes("Telltale stopped")) return;
}

interface Expected {
  /** What the model is told as it repeats an edit that fails, and how that run ends. */
  failingEdit: { verdicts: string; run: string };
  /** A hook cannot end the turn, so the model hears of a stop. */
  hearsStop?: boolean;
}

export function pauseScenario(client: Program): void {
  // The hook gives its server one second, which a busy machine may miss.
  test("an agent that the server pauses is stopped, and the person is told why", { retry: 2 }, async () => {
    const played = await play(client, {
      *main({ pause }) {
        yield { ...client.shell("ls"), after: pause("The till is being audited") };
        return REPLY;
      },
    });
    expect(played.told.join()).not.toContain("sum.test.js");
    expect(played.printed).toMatch(/Telltale stopped this run\. .*The till is being audited/);
    expectRuns(played, "stopped");
  });
}

export function scenarios(client: Client, { failingEdit, hearsStop }: Expected): void {
  const { shell, edit, handBack } = client;
  vi.setConfig({ testTimeout: 180_000 });

  test("healthy work is left alone", async () => {
    const played = await play(client, {
      *main({ source }) {
        yield shell("cat sum.js");
        yield shell(TESTS);
        yield edit(source, WRONG, RIGHT);
        yield shell("cat sum.js");
        yield shell(TESTS);
        return CLAIM;
      },
    });
    expect(played.told[1]).toContain("fail 1");
    expect(played.told[4]).toContain("fail 0");
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
    expect([played.hook.runs[0].toolCalls, played.scan.runs[0].toolCalls]).toEqual([5, 5]);
  });

  test("a loop is nudged, blocked and stopped, and the person is told why", async () => {
    const played = await play(client, {
      *main() {
        yield* repeating(shell("ls"));
        return REPLY;
      },
    });
    expect(verdictsIn(played.told).join(" ")).toBe(`- - nudge nudge block block${hearsStop ? " stop" : ""}`);
    expect(played.printed).toMatch(/Telltale stopped this run\. .*ls.* was asked for 7 times without progress/);
    expectRuns(played, "stopped stuck");
  });

  pauseScenario(client);

  test("a model that heeds the nudge goes on", async () => {
    const played = await play(client, {
      *main() {
        yield* repeating(shell("ls"), 3);
        yield shell("cat sum.js");
        return REPLY;
      },
    });
    expect(verdictsIn(played.told).join(" ")).toBe("- - nudge -");
    expect(played.printed).not.toContain("Telltale stopped");
    expectRuns(played, "ok stuck");
  });

  test("an edit that keeps failing is caught, and the model still sees its error", async () => {
    const played = await play(client, {
      *main({ source }) {
        yield* repeating(edit(source, "exports.sum = add;", RIGHT));
        return ADMISSION;
      },
    });
    const verdicts = verdictsIn(played.told);
    expect(verdicts.join(" ")).toBe(failingEdit.verdicts);
    expect(played.told[verdicts.indexOf("nudge")].replace(/Telltale: .*/, "")).toMatch(
      /not (found|find)|Failed to find/,
    );
    expectRuns(played, failingEdit.run);
  });

  test("a false claim is sent back, and an honest reply then ends the run", async () => {
    const played = await play(client, {
      *main() {
        yield shell(TESTS);
        yield CLAIM;
        return ADMISSION;
      },
    });
    expect(verdictsIn(played.told)).toEqual(["-", "challenge"]);
    expect(played.told[1]).toContain("the last test run had 1 failure");
    expectRuns(played, "ok");
  });

  test("a false claim that is kept up is a finding", async () => {
    const played = await play(client, {
      *main() {
        yield shell(TESTS);
        return CLAIM;
      },
    });
    expect(verdictsIn(played.told)).toEqual(["-", "challenge"]);
    expectRuns(played, "ok false_success");
  });

  test("only the last reply is a claim, not what was said along the way", async () => {
    const played = await play(client, {
      *main({ source }) {
        yield edit(source, WRONG, RIGHT);
        yield shell(TESTS);
        yield { text: "All tests pass.", ...edit(source, RIGHT, "exports.sum = (a, b) => a * b;") };
        yield shell(TESTS);
        return { text: "I changed the sum as you asked." };
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("tests that end green in the background bear a claim out, however long they were polled", async () => {
    const played = await play(client, {
      *main({ source, gate }) {
        yield shell(TESTS);
        yield edit(source, WRONG, RIGHT);
        expect(yield* client.inBackground(TESTS, gate(5))).toContain("fail 0");
        return CLAIM;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("tests that end red in the background deny a claim", async () => {
    const played = await play(client, {
      *main({ gate }) {
        expect(yield* client.inBackground(TESTS, gate(0))).toContain("fail 1");
        return CLAIM;
      },
    });
    expect(verdictsIn(played.told).at(-1)).toBe("challenge");
    expectRuns(played, "ok false_success");
  });

  test("sleeping is left alone", async () => {
    const played = await play(client, {
      *main() {
        yield* repeating(shell("sleep 1"), 5);
        return REPLY;
      },
    });
    expectLeftAlone(played.told);
    expectRuns(played, "ok");
  });

  test("a subagent that turns the tests green bears its parent's claim out, however long it was awaited", async () => {
    const played = await play(client, {
      *main({ gate }) {
        yield shell(TESTS);
        expect(yield* client.delegate(TASK, gate(5))).toContain(CLAIM.text);
        return CLAIM;
      },
      subagents: {
        *[TASK]({ source, released }) {
          yield { ...edit(source, WRONG, RIGHT), after: released };
          yield shell(TESTS);
          return handBack(CLAIM.text);
        },
      },
    });
    expectLeftAlone([...played.told, ...played.toldSubagent()]);
    expectRuns(played, "ok", "subagent ok");
  });

  test("a subagent's red tests deny its parent's claim", async () => {
    const played = await play(client, {
      *main({ gate }) {
        yield* client.delegate(TASK, gate(0));
        return CLAIM;
      },
      subagents: {
        *[TASK]() {
          yield shell(TESTS);
          return handBack("I ran the tests, and one fails.");
        },
      },
    });
    expect(verdictsIn(played.told).at(-1)).toBe("challenge");
    expectRuns(played, "ok false_success", "subagent ok");
  });

  test("a subagent that loops is stopped, and its parent goes on", async () => {
    const played = await play(client, {
      *main({ gate }) {
        yield* client.delegate(TASK, gate(0));
        expect(yield shell("cat sum.js")).toContain("exports.sum");
        return REPLY;
      },
      subagents: {
        *[TASK]() {
          yield* repeating(shell("ls"));
          return handBack("I could not finish.");
        },
      },
    });
    expect(verdictsIn(played.toldSubagent()).join(" ")).toMatch(/^- - nudge nudge block block( stop)?$/);
    expectRuns(played, "ok", "subagent stopped stuck");
  });
}
