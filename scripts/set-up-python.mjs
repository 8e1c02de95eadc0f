// The virtual environment of the Python package's tests, checks and benchmark.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasPython, installPrograms } from "./install-programs.mjs";
import { ASIDE, fingerprint, hasStamp, root } from "./set-up.mjs";

const FOLDER = join(root, "python", ".venv");
const REQUIREMENTS = join("python", "requirements-dev.txt");
const STAMP = join(FOLDER, ".installed");

export const PYTHON = join(FOLDER, "bin", "python");
export const INSTALL_COMMAND = "sudo apt-get install python3-venv && node scripts/python.mjs set-up";

export function isPythonSetUp() {
  return hasStamp(STAMP, fingerprint([REQUIREMENTS]));
}

/** Gives whether the environment is ready. A failure is not fatal, since everything else works without Python. */
export function setUpPython() {
  if (isPythonSetUp()) return true;
  installPrograms(["python3-venv"]);
  if (!hasPython()) return false;
  console.error("Installing the Python frameworks and tools for the tests...");
  const steps = [
    ["python3", "-m", "venv", FOLDER],
    // uv installs these packages many times faster than pip.
    [PYTHON, "-m", "pip", "install", "--quiet", "--constraint", REQUIREMENTS, "uv"],
    [PYTHON, "-m", "uv", "pip", "install", "--quiet", "--python", PYTHON, "--requirement", REQUIREMENTS],
  ];
  const isReady = steps.every(
    ([program, ...args]) => spawnSync(program, args, { cwd: root, stdio: ASIDE }).status === 0,
  );
  if (isReady) writeFileSync(STAMP, fingerprint([REQUIREMENTS]));
  return isReady;
}
