import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { BIN, folderWith } from "../../../../test/e2e/telltale.js";
import { hookCommand, readHookCommand } from "./hook-command.js";

const WARNING = { systemMessage: expect.stringContaining("Run telltale doctor") };

/** Runs the command as a client does, with a payload that is larger than a pipe holds. */
function run(shell: string, platform: string, { nodeMoved = false, telltaleMoved = false, nodeOnPath = false }) {
  const cwd = folderWith();
  const [bin, installed] = [join(cwd, "bin"), join(cwd, "O'Neil & co")];
  mkdirSync(bin);
  symlinkSync(spawnSync("sh", ["-c", "command -v sed"], { encoding: "utf8" }).stdout.trim(), join(bin, "sed"));
  if (nodeOnPath) symlinkSync(process.execPath, join(bin, "node"));
  if (!telltaleMoved) symlinkSync(dirname(BIN), installed);
  const node = nodeMoved ? join(cwd, "old node") : process.execPath;
  const command = hookCommand("claude-code", node, join(installed, "telltale.cjs"), platform);
  const call = { hook_event_name: "PreToolUse", tool_name: "Write", tool_input: { content: "x".repeat(2 ** 20) } };
  const input = JSON.stringify({ session_id: "s1", cwd, ...call });
  const options = { cwd, input, env: { HOME: cwd, PATH: bin }, encoding: "utf8" };
  const { status, stdout, error } = spawnSync(shell, ["-c", command], options);
  return { status, answer: stdout && JSON.parse(stdout), error };
}

describe.each(["/bin/sh", "/bin/bash"])("in %s, the command exits with 0 and", (shell) => {
  test.each([
    ["answers when all is in place", {}, {}],
    ["takes the Node on the PATH when its own has moved", { nodeMoved: true, nodeOnPath: true }, {}],
    ["warns when there is no Node", { nodeMoved: true }, WARNING],
    ["warns when Telltale has moved", { telltaleMoved: true, nodeOnPath: true }, WARNING],
  ])("%s", (_, moves, answer) => {
    expect(run(shell, "linux", moves)).toEqual({ status: 0, answer });
  });
});

test("the command for Windows exits with 0 in Bash, which Claude Code uses there", () => {
  expect(run("/bin/bash", "win32", { nodeOnPath: true })).toEqual({ status: 0, answer: {} });
  expect(run("/bin/bash", "win32", { nodeOnPath: true, telltaleMoved: true })).toEqual({ status: 0, answer: WARNING });
  expect(run("/bin/bash", "win32", {})).toMatchObject({ status: 0, answer: "" });
});

test.each([
  ["claude-code", "linux", "/opt/my node/node"],
  ["claude-code", "win32", "node"],
  ["codex", "win32", "node"],
])("the paths are read back from the command for %s on %s", (client, platform, node) => {
  const script = "/O'Neil $1/telltale.cjs";
  expect(readHookCommand(hookCommand(client, node, script, platform))).toEqual({ node, script, isOutdated: false });
});

test.each(["linux", "win32"])("on %s, the end of a Claude Code session keeps the hook's exit code", (platform) => {
  const script = join(folderWith({ "telltale.cjs": "process.exit(1)" }), "telltale.cjs");
  const command = hookCommand("claude-code", process.execPath, script, platform, "SessionEnd");
  expect(spawnSync(command, { shell: true, env: { PATH: dirname(process.execPath) } }).status).toBe(1);
  expect(readHookCommand(command, "SessionEnd")).toMatchObject({ script, isOutdated: false });
});

test("an earlier version's command is outdated, and one that a person changed is not read", () => {
  const earlier = "/bin/node /lib/telltale.cjs hook codex || exit 1";
  expect(readHookCommand(earlier)).toEqual({ node: "/bin/node", script: "/lib/telltale.cjs", isOutdated: true });
  expect(readHookCommand(`TELLTALE_HOME=/data ${earlier}`)).toBeUndefined();
  expect(readHookCommand(earlier.replace("exit 1", "notify-send failed"))).toBeUndefined();
});
