// The scenarios' model and tool stay in this process, and Python's real frameworks ask them line by line.
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect } from "vitest";
import { adapterContract, noSendingBack, type Play, type Played } from "../adapter-contract.js";
import { Stage } from "../adapter-stage.js";
import { describeWithPython, startPython } from "./environment.js";

const GRAPH_METHODS = ["invoke", "ainvoke", "stream", "astream"];
const WAYS = Object.entries({
  LangChain: GRAPH_METHODS,
  LangGraph: GRAPH_METHODS,
  "OpenAI Agents": ["run", "run_sync", "run_streamed"],
  "Pydantic AI": ["run", "run_sync", "run_stream", "run_stream_events"],
}).flatMap(([framework, methods]) => methods.map((method) => `${framework} (${method})`));

const NO_SENDING_BACK: [RegExp, string][] = [
  [/^LangGraph/, "A hand-built graph decides by itself when the model is asked again"],
  [/\(run_stream(?:ed)?\)/, "The reply has been streamed to the caller before the guard sees it"],
];

describeWithPython("Python's adapters", () => {
  let player: ReturnType<typeof startPython>;
  let lines: AsyncIterator<string>;
  let errors = "";

  async function exchange(message?: object) {
    if (message) player.stdin.write(`${JSON.stringify(message)}\n`);
    const { value, done } = await lines.next();
    if (done) throw new Error(`The player has ended:\n${errors}`);
    return JSON.parse(value);
  }

  async function drive(way: string, play: Play): Promise<Played> {
    const stage = new Stage(play);
    const execute = (path: string) =>
      stage.execute({ path }).then(
        (output) => ({ output }),
        (error) => ({ error: error.message }),
      );
    let asked = await exchange({ way, prompt: play.prompt });
    while (!asked.runs) asked = await exchange("told" in asked ? stage.ask(asked.told) : await execute(asked.path));
    return { ...stage.played, runs: asked.runs };
  }

  beforeAll(async () => {
    player = startPython(["python/tests/contract_player.py"]);
    player.stderr.on("data", (chunk) => (errors += chunk));
    lines = createInterface(player.stdout)[Symbol.asyncIterator]();
    expect((await exchange()).ways).toEqual(WAYS);
  }, 300_000);
  afterAll(() => void player.kill());

  for (const way of WAYS) {
    const [, reason] = NO_SENDING_BACK.find(([ways]) => ways.test(way)) ?? [];
    adapterContract(way, (play) => drive(way, play), { cannot: reason ? noSendingBack(reason) : {} });
  }
});
