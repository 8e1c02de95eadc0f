import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { PYTHON } from "../../scripts/set-up-python.mjs";
import { block } from "../docs/pages.js";
import { ROOT } from "../e2e/telltale.js";
import { describeWithPython } from "../python/environment.js";
import { outputOf, repository, run } from "./project.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "telltale-pip-")));
afterAll(() => rmSync(folder, { recursive: true, force: true }));

const SOURCES: Record<string, () => Promise<string>> = {
  folder: async () => "./python",
  async wheel() {
    await outputOf(ROOT, [PYTHON, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, "./python"]);
    return join(folder, readdirSync(folder).filter((name) => name.endsWith(".whl"))[0]);
  },
  "git URL": async () => `${await repository(folder)}#subdirectory=python`,
};

describeWithPython("the Python package", () => {
  test.each(Object.keys(SOURCES))("installed from a %s, guards an agent without Node.js", async (way) => {
    const environment = mkdtempSync(join(folder, "environment-"));
    const python = join(environment, "bin", "python");
    await outputOf(ROOT, [PYTHON, "-m", "venv", "--without-pip", environment]);
    await outputOf(ROOT, [PYTHON, "-m", "pip", "--python", python, "install", await SOURCES[way]()]);
    const { stdout, stderr } = await run(environment, [python, "-c", block("README python 1")], { PATH: "" });
    expect(stdout, stderr).toContain("3 times in a row");
    const installed = readdirSync(environment, { recursive: true }).join("\n");
    expect(installed).toContain("agent_telltale/py.typed");
    expect(installed).toContain("agent_telltale/engine/THIRD_PARTY_LICENSES.txt");
  });
});
