// All that the guard does, in two sessions, for the clients that have no time in the suite for a session each.
import { expect, test, vi } from "vitest";
import type { Program } from "./client.js";
import { expectRuns, play, TASK } from "./play.js";
import { ADMISSION, CLAIM, pauseScenario, REPLY, repeating, TESTS, verdictsIn } from "./scenarios.js";
import type { Move } from "./scripted-model.js";

interface Ladder {
  delegate(prompt: string): Move;
  /** A call that ends in the tool's own error. */
  failing: Move;
  /** More installations, which must not make a step count twice. */
  inits: string[][];
  /** A hook cannot end the turn, so the model hears of a stop. */
  hearsStop?: boolean;
}

export function ladder(client: Program, { delegate, failing, inits, hearsStop }: Ladder): void {
  const { shell } = client;
  vi.setConfig({ testTimeout: 240_000 });

  test("a subagent's loop is stopped, and its parent is nudged and then sent back for a false claim", async () => {
    const played = await play(client, {
      *main() {
        yield delegate(TASK);
        yield* repeating(failing, 3);
        yield shell(TESTS);
        // Words before a call are no reply.
        yield { ...CLAIM, ...shell("cat sum.js") };
        yield CLAIM;
        return ADMISSION;
      },
      subagents: {
        *[TASK]() {
          yield* repeating(shell("ls"));
          return REPLY;
        },
      },
      inits,
    });
    expect(verdictsIn(played.toldSubagent()).join(" ")).toBe(`- - nudge nudge block block${hearsStop ? " stop" : ""}`);
    expect(verdictsIn(played.told.slice(1)).join(" ")).toBe("- nudge nudge - - challenge");
    expectRuns(played, "ok repeated_failure stuck", "subagent stopped stuck");
    const calls = ({ runs }) => runs.map(({ agent, toolCalls }) => `${agent} ${toolCalls}`).sort();
    const agent = `${client.agentPrefix ?? client.name}/shop`;
    expect([calls(played.hook), calls(played.scan)]).toEqual(Array(2).fill([`${agent} 6`, `${agent} 7`]));
  });

  pauseScenario(client);
}
