import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, folderWith } from "./telltale.js";

const OWN_HOOK = '"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}';

test.each([
  ["claude-code", ".claude/settings.json", `{\n    "model": "opus",\n    ${OWN_HOOK}\n}\n`],
  ["codex", ".codex/hooks.json", `{${OWN_HOOK}}`],
  ["gemini-cli", ".gemini/settings.json", '{\r\n\t// Mine.\r\n\t"ui": {"theme": "dark"}\r\n}\r\n'],
])("init %s --user goes with the project's hooks, and --undo restores the settings", (client, file, settings) => {
  const [cwd, home] = [folderWith({ ".git/HEAD": "" }), folderWith({ [file]: settings })];
  const run = (...args: string[]) =>
    spawnSync(process.execPath, [BIN, ...args], { cwd, env: { HOME: home }, encoding: "utf8" }).stdout;
  run("init", client, "--user");
  expect(run("init", client, "--user")).toContain("has the hooks already");
  run("init", client);
  const diagnosis = run("doctor", client);
  expect(diagnosis).toContain(`hooks in ${join(home, file)}`);
  expect(diagnosis).not.toContain("more than once");
  run("init", client, "--user", "--undo");
  expect(readFileSync(join(home, file), "utf8")).toBe(settings);
});
