import { parseArgs } from "node:util";
import { callersPath } from "../callers-path.js";
import { hardware } from "../hardware.js";
import { rewrite, withResults } from "../pages.js";
import { BENCHMARKS } from "./benchmarks.js";
import { holds } from "./measure.js";
import { runBenchmarks } from "./run-benchmarks.js";
import { speedTable } from "./table.js";

const NAMES = BENCHMARKS.map(({ name }) => name);
const USAGE = `usage: npm run bench -- [${NAMES.join(" ")}] [--sessions <folder>] [--corpus <folder>] [--write]`;

/** Prints the results as Markdown. With --write, it also puts them in the docs. Gives 1 unless all targets hold. */
export async function main(root: string, args: string[]): Promise<number> {
  const { positionals: names, values } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      sessions: { type: "string", default: "sessions" },
      corpus: { type: "string", default: "corpus" },
      write: { type: "boolean" },
      help: { type: "boolean" },
    },
  });
  if (values.help) {
    console.log(USAGE);
    return 0;
  }
  const unknown = names.find((name) => !NAMES.includes(name));
  if (unknown !== undefined) throw new Error(`no benchmark is named "${unknown}"; ${USAGE}`);
  if (values.write && names.length > 0) throw new Error("--write replaces the whole table, so it takes no names");
  const chosen = BENCHMARKS.filter(({ name }) => names.length === 0 || names.includes(name));
  const results = await runBenchmarks(chosen, root, {
    corpus: callersPath(values.corpus),
    sessions: callersPath(values.sessions),
  });
  const text = `${speedTable(results)}\n\nHardware: ${hardware()}.`;
  console.log(text);
  if (results.skipped.length > 0) {
    if (values.write) console.error("The docs are left as they are, since not all was measured.");
    return 1;
  }
  if (values.write) rewrite(root, "docs/benchmarks.md", (page) => withResults(page, "speed", text));
  return results.rows.every(holds) ? 0 : 1;
}
