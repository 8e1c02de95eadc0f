import { availableParallelism } from "node:os";
import { configDefaults, defineConfig } from "vitest/config";
import { priceTable } from "./scripts/price-table.mjs";

const longTrials = process.env.TELLTALE_FAULTS === "full" ? ["test/**/*.trial.ts"] : [];
/** These mock nothing and start nothing, so they can share their modules. Loading those takes longer than most tests. */
const pure = ["src/core/**/*.test.ts", "src/traces/{readers,reports,backtest,compare}/**/*.test.ts"];
const all = ["src/**/*.test.ts", "dashboard/**/*.test.ts", "test/**/*.test.ts", ...longTrials];

export default defineConfig({
  define: (await priceTable()).define,
  test: {
    // Many tests wait for a client, a database or a browser, which would leave a core idle.
    maxWorkers: availableParallelism() + 1,
    // End-to-end tests start whole processes, which is slow on a busy machine.
    testTimeout: 90_000,
    projects: [
      { extends: true, test: { name: "pure", include: pure, isolate: false } },
      { extends: true, test: { name: "rest", include: all, exclude: [...configDefaults.exclude, ...pure] } },
    ],
  },
});
