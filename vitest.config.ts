import { defineConfig } from "vitest/config";
import { priceTable } from "./scripts/price-table.mjs";

const longTrials = process.env.TELLTALE_FAULTS === "full" ? ["test/**/*.trial.ts"] : [];

export default defineConfig({
  define: (await priceTable()).define,
  test: {
    include: ["src/**/*.test.ts", "dashboard/**/*.test.ts", "test/**/*.test.ts", ...longTrials],
    // The default leaves one core idle, which on two cores doubles the time.
    maxWorkers: "100%",
    // End-to-end tests start whole processes, which is slow on a busy machine.
    testTimeout: 60_000,
  },
});
