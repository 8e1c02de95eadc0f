import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../e2e/telltale.js";
import { describeWithPython, python } from "./environment.js";

describeWithPython("the Python package", () => {
  test("passes its own tests", { timeout: 600_000 }, async () => {
    const { status, stdout, stderr } = await python(["-m", "pytest", "--quiet"], { cwd: join(ROOT, "python") });
    expect(status, stdout + stderr).toBe(0);
  });
});
