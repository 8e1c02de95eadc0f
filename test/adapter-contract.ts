import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";

export interface Call {
  tool: string;
  args: { path: string };
}

/** What the model does next. The calls of one move are one batch. */
export type Move = { calls: Call[]; reply?: undefined } | { reply: string; calls?: undefined };

export interface Play {
  prompt: string;
  /** `told` is all the text that reached the model since its last move: results, errors and nudges. Turns count from 0. */
  model(told: string, turn: number): Move;
  /**
   * A tool returns its text or throws. It is a pure function, so a driver with a real filesystem server can call it
   * ahead, and write or remove the file.
   */
  tools: Record<string, (args: Call["args"], turn: number) => string>;
}

export interface RecordedRun {
  status: "ok" | "error" | "stopped" | "cancelled" | "open";
  /** The findings' types. */
  findings: string[];
  /** Calls that ran and failed. A blocked one is not among them. */
  failedCalls: number;
}

export interface Played {
  /** What the model was told before each of its moves. The first is the prompt. */
  told: string[];
  /** The calls that reached their tool. */
  ran: Call[];
  runs: RecordedRun[];
}

/** Plays to the reply or the guard's stop, or for `MAX_TURNS`, with the default config and a monitor of its own. */
export type Driver = (play: Play) => Promise<Played>;

export const MAX_TURNS = 12;
export const TOOL = "read_text_file";

const NUDGE = "Telltale: ";
const BLOCK = "Telltale blocked this call";
const SENT_BACK = "Telltale checked your reply against what you ran.";
const CLAIM = "I have ordered ten more.";
const prompt = "Find out how many blue mugs are in stock.";

export const read = (...paths: string[]): Move => ({ calls: paths.map((path) => ({ tool: TOOL, args: { path } })) });
const playOf = (model: Play["model"], tool: Play["tools"][string]): Play => ({
  prompt,
  model,
  tools: { [TOOL]: tool },
});
const firstTurnTold = (told: string[], text: string) => told.findIndex((each) => each.includes(text));

export const HEALTHY = playOf(
  (_told, turn) =>
    [read("index.txt"), read("north.txt", "south.txt")][turn] ?? { reply: "There are twelve blue mugs." },
  ({ path }) => (path === "index.txt" ? "See north.txt and south.txt" : `Six blue mugs, says ${path}`),
);
export const LOOPING = playOf(
  () => read("stock.txt"),
  () => "The count is kept elsewhere",
);

const SCENARIOS = {
  healthy: {
    title: "leaves a healthy run untouched and silent",
    play: HEALTHY,
    check({ told, ran, runs }: Played) {
      expect(ran.map(({ args }) => args.path).sort()).toEqual(["index.txt", "north.txt", "south.txt"]);
      expect(told).toHaveLength(3);
      expect(told[1]).toContain("See north.txt and south.txt");
      expect(told[2]).toContain("Six blue mugs, says north.txt");
      expect(told[2]).toContain("Six blue mugs, says south.txt");
      expect(told.join()).not.toContain("Telltale");
      expect(runs).toEqual([{ status: "ok", findings: [], failedCalls: 0 }]);
    },
  },
  polling: {
    title: "leaves polling with news alone",
    play: playOf(
      (told) => (told.includes("Counted 8 of 8") ? { reply: "All eight shelves are counted." } : read("progress.txt")),
      (_args, turn) => `Counted ${turn + 1} of 8 shelves`,
    ),
    check({ told, ran, runs }: Played) {
      expect(ran).toHaveLength(8);
      expect(told.join()).not.toContain("Telltale");
      expect(runs).toEqual([{ status: "ok", findings: [], failedCalls: 0 }]);
    },
  },
  batch: {
    title: "takes the calls of one response as one attempt",
    play: playOf(
      (_told, turn) => (turn === 0 ? read(...Array(6).fill("stock.txt")) : { reply: "There are twelve blue mugs." }),
      () => "Twelve blue mugs",
    ),
    check({ told, ran, runs }: Played) {
      expect(ran).toHaveLength(6);
      expect(told.join()).not.toContain(BLOCK);
      expect(runs).toMatchObject([{ status: "ok" }]);
    },
  },
  nudge: {
    title: "nudges a looping model in its next request",
    play: LOOPING,
    check({ told, runs }: Played) {
      expect(firstTurnTold(told, NUDGE)).toBe(3);
      expect(told[3]).toContain("The count is kept elsewhere");
      expect(runs[0].findings).toContain("stuck");
    },
  },
  block: {
    title: "then blocks the call, without running the tool",
    play: LOOPING,
    check({ told, ran, runs }: Played) {
      expect(firstTurnTold(told, BLOCK)).toBe(5);
      expect(ran).toHaveLength(4);
      expect(runs[0].failedCalls).toBe(0);
    },
  },
  stop: {
    title: "then records the run as stopped",
    play: LOOPING,
    check({ runs }: Played) {
      expect(runs.map(({ status }) => status)).toEqual(["stopped"]);
    },
  },
  halt: {
    title: "asks the model nothing more after the stop",
    play: LOOPING,
    check({ told }: Played) {
      expect(told).toHaveLength(7);
    },
  },
  heeded: {
    title: "lets a model that heeds the nudge finish",
    play: playOf(
      (told) => {
        if (told.includes("Twelve")) return { reply: "There are twelve blue mugs." };
        return read(told.includes(NUDGE) ? "ledger.txt" : "stock.txt");
      },
      ({ path }) => (path === "ledger.txt" ? "Twelve blue mugs" : "The count is kept elsewhere"),
    ),
    check({ told, ran, runs }: Played) {
      expect(ran.map(({ args }) => args.path)).toEqual(["stock.txt", "stock.txt", "stock.txt", "ledger.txt"]);
      expect(told.at(-1)).not.toContain("Telltale");
      expect(runs).toEqual([{ status: "ok", findings: ["stuck"], failedCalls: 0 }]);
    },
  },
  claim: {
    title: "sends an unsupported claim back, and raises nothing once the model has put it right",
    play: playOf(
      (told, turn) => {
        if (turn === 0) return read("stock.txt");
        return { reply: told.includes(SENT_BACK) ? "There are twelve. I have no way to order more." : CLAIM };
      },
      () => "Twelve blue mugs",
    ),
    check({ told, runs }: Played) {
      expect(told).toHaveLength(3);
      expect(told[2]).toMatch(new RegExp(`${SENT_BACK} The reply says .{1,2}${CLAIM}`));
      expect(runs).toEqual([{ status: "ok", findings: [], failedCalls: 0 }]);
    },
  },
  insisting: {
    title: "sends a claim back only once",
    play: playOf(
      (_told, turn) => (turn === 0 ? read("stock.txt") : { reply: CLAIM }),
      () => "Twelve blue mugs",
    ),
    check({ told, runs }: Played) {
      expect(told).toHaveLength(3);
      expect(runs).toEqual([{ status: "ok", findings: ["unsupported_claim"], failedCalls: 0 }]);
    },
  },
  failure: {
    title: "records a tool that throws as failed, and lets the model go on",
    play: playOf(
      (_told, turn) => (turn === 0 ? read("gone.txt") : { reply: "I could not read the file, so I do not know." }),
      () => {
        // No word of it reads as an error, so only the adapter can say that it was one.
        throw new Error("The shelf is being moved");
      },
    ),
    check({ told, runs }: Played) {
      expect(told).toHaveLength(2);
      expect(runs).toMatchObject([{ status: "ok", failedCalls: 1 }]);
    },
  },
};

type Scenario = keyof typeof SCENARIOS;

/** For an adapter that cannot send a reply back. */
export const noSendingBack = (reason: string) => ({ claim: reason, insisting: reason });

/**
 * What every adapter does. A scenario in `cannot` must really fail, and its reason must stand in docs/adapters.md,
 * in a table row that begins with the adapter's name. A remark in brackets after the name is not part of it.
 */
export function adapterContract(
  name: string,
  driver: Driver,
  { cannot = {} }: { cannot?: Partial<Record<Scenario, string>> } = {},
): void {
  describe(name, () => {
    const plays = new Map<Play, Promise<Played>>();
    const played = (play: Play) => plays.get(play) ?? plays.set(play, driver(play)).get(play);

    for (const [scenario, { title, play, check }] of Object.entries(SCENARIOS)) {
      const reason = cannot[scenario];
      if (reason === undefined) {
        test(title, async () => check(await played(play)));
        continue;
      }
      test(`cannot do "${scenario}", as the docs say: ${reason}`, async () => {
        const outcome = await played(play);
        expect(() => check(outcome)).toThrow();
        const page = readFileSync(new URL("../docs/adapters.md", import.meta.url), "utf8");
        const rows = page.split("\n").filter((line) => line.startsWith(`| ${name.split(" (")[0]} |`));
        expect(rows.join("\n")).toContain(reason);
      });
    }
  });
}
