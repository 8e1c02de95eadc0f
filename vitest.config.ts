import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "dashboard/**/*.test.ts", "test/**/*.test.ts"],
    // The default leaves one core idle, which on two cores doubles the time.
    maxWorkers: "100%",
    // End-to-end tests start whole processes, which is slow on a busy machine.
    testTimeout: 60_000,
  },
});
