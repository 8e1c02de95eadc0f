// Generated runs whose lengths and event sizes are those of real coding agents.
import { chances } from "./senders.js";

/** The tables below give these quantiles, measured on the 34,417 events of 114 recorded sessions. */
const QUANTILES = [0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99, 0.999, 1];
const CALLS_IN_A_RUN = [0, 0, 0, 5, 13, 31, 88, 249, 276];
const JSON_BYTES = {
  run_start: [111, 136, 155, 195, 335, 617, 5650, 12_355, 57_044],
  model_response: [171, 175, 207, 280, 427, 1007, 3704, 6892, 16_090],
  tool_call: [143, 268, 294, 340, 521, 1245, 5663, 14_322, 28_491],
  tool_result: [123, 197, 279, 464, 1927, 5060, 29_053, 65_225, 95_398],
  run_end: [123, 212, 482, 1075, 1609, 2404, 5097, 7538, 10_633],
};
const SHORTEST_TEXT = 30;
const TOOLS = ["read_file", "search", "edit_file", "list_files", "fetch"];
/** The share of runs that repeat a failing call and then fail. */
const TROUBLED = 0.03;
const RUNS_IN_A_SESSION = 8;

const letter = chances(400);
const word = () => Array.from({ length: 2 + letter() * 7 }, () => String.fromCharCode(97 + letter() * 26)).join("");
const WORDS = Array.from({ length: 40_000 }, (_, index) => word() + (index % 12 === 11 ? ".\n" : " ")).join("");

/** Sizes have a long tail, so they are drawn geometrically between two quantiles. */
function draw(table: number[], chance: number): number {
  const above = QUANTILES.findIndex((quantile) => quantile > chance);
  const share = (chance - QUANTILES[above - 1]) / (QUANTILES[above] - QUANTILES[above - 1]);
  const [low, high] = [table[above - 1] + 1, table[above] + 1];
  return Math.round(low * (high / low) ** share) - 1;
}

/** One run after another, without end. No two texts are the same, so that nothing which is cached by text stays small. */
export function* sizedRuns(agent: string, worker: string, chance: () => number) {
  let texts = 0;
  for (let count = 0; ; count++) {
    const run = `${worker}-${count}`;
    const sized = (type: keyof typeof JSON_BYTES, fieldsWith: (text: string) => object) => {
      const bare = JSON.stringify({ type, run, ...fieldsWith("") }).length;
      const length = Math.max(SHORTEST_TEXT, draw(JSON_BYTES[type], chance()) - bare);
      const from = Math.floor(chance() * (WORDS.length - length));
      return { type, agent, run, ...fieldsWith(`${texts++} ${WORDS.slice(from, from + length)}`) };
    };
    yield sized("run_start", (input) => ({ input, session: `${worker}-s${Math.floor(count / RUNS_IN_A_SESSION)}` }));
    for (let calls = draw(CALLS_IN_A_RUN, chance()); calls > 0; calls--) {
      const tool = TOOLS[Math.floor(chance() * TOOLS.length)];
      yield sized("model_response", (text) => ({ text, inputTokens: 900, outputTokens: 100 }));
      yield sized("tool_call", (text) => ({ tool, args: { text } }));
      yield sized("tool_result", (output) => ({ output, ok: true }));
    }
    if (chance() >= TROUBLED) {
      yield sized("run_end", (reply) => ({ reply }));
      continue;
    }
    const output = `The service ${word()} refused the connection`;
    for (let tries = 0; tries < 4; tries++) {
      yield { type: "tool_call", agent, run, tool: "query_db", args: { run } };
      yield { type: "tool_result", agent, run, ok: false, output };
    }
    yield { type: "run_end", agent, run, status: "error", error: output };
  }
}
