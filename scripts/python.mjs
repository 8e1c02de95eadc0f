// `node scripts/python.mjs <task>`: Python's part of `npm run lint`, `format` and `typecheck`.
import { join } from "node:path";
import { root, run } from "./set-up.mjs";
import { INSTALL_COMMAND, PYTHON, setUpPython } from "./set-up-python.mjs";

const runModule = (args, options) => run(PYTHON, ["-m", ...args], options);

const TASKS = {
  "set-up"() {},
  lint() {
    runModule(["ruff", "check"]);
    runModule(["ruff", "format", "--check"]);
  },
  format() {
    runModule(["ruff", "format"]);
    runModule(["ruff", "check", "--fix"]);
  },
  typecheck() {
    runModule(["mypy"], { cwd: join(root, "python") });
  },
  /** Pins the dependencies of pyproject.toml. Those that are pinned already keep their versions. */
  pin() {
    const options = ["--quiet", "--universal", "--python-version=3.10", "--no-header", "--no-annotate"];
    const files = ["pyproject.toml", "--group=dev", "--output-file=requirements-dev.txt"];
    runModule(["uv", "pip", "compile", ...options, ...files], { cwd: join(root, "python") });
  },
};

const task = process.argv[2];
if (setUpPython()) TASKS[task]();
else {
  console.error(`SKIPPED: Python's ${task} needs Python 3.11 or later, and its tools. To install: ${INSTALL_COMMAND}`);
  if (process.env.CI === "true") process.exitCode = 1;
}
