// The scenarios' model and tool stay in this process, and Python's real frameworks ask them line by line.
import { createInterface } from "node:readline";
import { afterAll, beforeAll, expect } from "vitest";
import { adapterContract, type Play, type Played } from "../adapter-contract.js";
import { Stage } from "../adapter-stage.js";
import { describeWithPython, startPython } from "./environment.js";

const GRAPH_METHODS = ["invoke", "ainvoke", "stream", "astream"];
const WAYS = Object.entries({
  LangChain: GRAPH_METHODS,
  LangGraph: GRAPH_METHODS,
  "OpenAI Agents": ["run", "run_sync", "run_streamed"],
  "Pydantic AI": ["run", "run_sync", "run_stream", "run_stream_events"],
}).flatMap(([framework, methods]) => methods.map((method) => `${framework} (${method})`));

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

  for (const way of WAYS) adapterContract(way, (play) => drive(way, play));
});
