import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSessions } from "../sessions.js";
import { type Benchmark, median, type Row, Unavailable } from "./measure.js";

/** The times of one call, in microseconds. */
type Costs = Record<"plain" | "langchain", { guarded: number; unguarded: number }>;

const CALL_LIMIT_MICROS = 1000;
const IMPORT_LIMIT_MS = 300;
const STARTS = 9;
const START = `
from time import perf_counter
start = perf_counter()
from agent_telltale import HealthMonitor
imported = perf_counter()
HealthMonitor()
print([1000 * (imported - start), 1000 * (perf_counter() - imported)])
`;

export const python: Benchmark = {
  name: "python",
  async measure({ root, scratch, sessions }) {
    const file = join(scratch, "sessions.json");
    writeFileSync(file, JSON.stringify(await readSessions(sessions())));
    const runPython = pythonIn(root);
    const { plain, langchain }: Costs = JSON.parse(runPython([join(root, "bench", "speed", "python_calls.py"), file]));
    const starts = Array.from({ length: STARTS }, (): [number, number] => JSON.parse(runPython(["-c", START])));
    const importMs = median(starts.map(([imported]) => imported));
    return [
      {
        ...row("What the guard adds to a call in Python", plain.guarded - plain.unguarded, "µs", CALL_LIMIT_MICROS),
        target: 1,
      },
      row("A turn of a guarded LangChain agent in Python", langchain.guarded, "µs", langchain.unguarded, "unguarded"),
      { ...row("`import agent_telltale`", importMs, "ms", IMPORT_LIMIT_MS), target: 1 },
      row(
        "The first monitor, which loads the engine",
        median(starts.map(([, loaded]) => loaded)),
        "ms",
        importMs,
        "the import",
      ),
    ];
  },
};

function row(what: string, value: number, unit: string, baseline: number, against = "the limit"): Row {
  return { what, measured: { value, unit }, baseline: { what: against, value: baseline, unit } };
}

/** The environment is bare, so that no event is forwarded and LangChain sends no traces. */
function pythonIn(root: string): (args: string[]) => string {
  try {
    execFileSync(process.execPath, [join(root, "scripts", "python.mjs"), "set-up"], {
      env: { ...process.env, CI: "true" },
    });
  } catch {
    throw new Unavailable("It needs Python 3.11 or later, with its venv module.");
  }
  const env = { PYTHONPATH: join(root, "python", "src") };
  return (args) => execFileSync(join(root, "python", ".venv", "bin", "python"), args, { env, encoding: "utf8" });
}
