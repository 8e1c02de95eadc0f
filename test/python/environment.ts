// The Python of the project's virtual environment, which `npm test` sets up.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { INSTALL_COMMAND, isPythonSetUp, PYTHON } from "../../scripts/set-up-python.mjs";
import { ROOT } from "../e2e/telltale.js";
import { describeUnlessMissing } from "../programs.js";

export function describeWithPython(title: string, body: () => void): void {
  describeUnlessMissing(
    isPythonSetUp() ? [] : ["Python 3.11 or later, and its packages"],
    INSTALL_COMMAND,
    title,
    body,
  );
}

/** The environment is bare, so Python finds no key, no server and no framework's telemetry switched on. */
export function startPython(args: string[], { cwd = ROOT, env = {} } = {}) {
  return spawn(PYTHON, args, { cwd, env: { PYTHONPATH: join(ROOT, "python", "src"), ...env } });
}

export async function python(args: string[], options: { cwd?: string; env?: object; input?: string } = {}) {
  const child = startPython(args, options);
  child.stdin.end(options.input);
  const closed = new Promise((resolve) => child.on("close", resolve));
  const [stdout, stderr, status] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
  return { stdout, stderr, status };
}
