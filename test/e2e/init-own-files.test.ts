import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BIN, folderWith } from "./telltale.js";

function project() {
  const [cwd, home] = [folderWith({ ".git/HEAD": "" }), folderWith()];
  const options = { cwd, env: { HOME: home, PATH: "/usr/bin:/bin" }, encoding: "utf8" } as const;
  const node = (...args: string[]) => spawnSync(process.execPath, args, options);
  return { cwd, home, node, run: (...args: string[]) => node(BIN, ...args) };
}

describe.each([
  [
    "copilot",
    ".github/hooks/telltale.json",
    ".copilot/hooks/telltale.json",
    '{"version":1,"hooks":{"preToolUse":[{"bash":"./mine"}]}}',
  ],
  [
    "opencode",
    ".opencode/plugins/telltale.js",
    ".config/opencode/plugins/telltale.js",
    "export const Mine = () => ({});",
  ],
])("init %s", (client, file, userFile, mine) => {
  test("writes once, is checked by doctor, and keeps a file that is not its own", () => {
    const { cwd, run } = project();
    const path = join(cwd, file);
    run("init", client);
    expect(run("init", client).stdout).toContain("has the hooks already");
    writeFileSync(path, readFileSync(path, "utf8").replaceAll(BIN, "/gone/telltale.cjs"));
    expect(run("doctor", client)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("Telltale is no longer at /gone"),
    });
    writeFileSync(path, mine);
    expect(run("init", client, "--undo")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("was left as it is"),
    });
    expect(readFileSync(path, "utf8")).toBe(mine);
  });

  test("--user writes below the home, and --undo removes the file", () => {
    const { home, run } = project();
    run("init", client, "--user");
    expect(run("doctor", client)).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`hooks in ${join(home, userFile)}`),
    });
    run("init", client, "--user", "--undo");
    expect(existsSync(join(home, userFile))).toBe(false);
  });
});

test("OpenCode's plugin warns and stands aside when Telltale has moved", () => {
  const { cwd, run, node } = project();
  run("init", "opencode");
  const plugin = readFileSync(join(cwd, ".opencode/plugins/telltale.js"), "utf8").replace(
    "opencode-plugin.js",
    "gone.js",
  );
  const load = "console.log(await Telltale({ client: { tui: { showToast: async () => {} } } }))";
  expect(node("--input-type=module", "-e", plugin + load)).toMatchObject({
    stdout: "{}\n",
    stderr: expect.stringContaining("not watching"),
  });
});
