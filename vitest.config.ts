import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["src/**/*.test.ts", "test/**/*.test.ts"],
    // End-to-end tests start whole processes, which is slow on a busy machine.
    testTimeout: 60_000,
  },
});
