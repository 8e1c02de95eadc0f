import { defineConfig } from "vitest/config";

// Apart from `npm test`, because it needs the npm registry.
export default defineConfig({
  test: {
    include: ["test/install/*.check.ts"],
    testTimeout: 300_000,
    hookTimeout: 900_000,
    reporters: "verbose",
  },
});
