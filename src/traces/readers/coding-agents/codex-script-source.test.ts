import { expect, it } from "vitest";
import { commandsIn, folderOf } from "./codex-script-source.js";

const run = (fields) => `await tools.exec_command({ ${fields} });`;
const folder = (source, id = "s", earlier = 0) => folderOf({ id, source }, "ls", earlier);

it("reads literals in any quotes, and nothing else", () => {
  const fields = [String.raw`cmd: 'echo "it\'s}"'`, "cmd: `a\nb`, 'workdir': \"/a\"", "cmd: `ls \u0024{name}`", "cmd"];
  expect(commandsIn(fields.map(run).join(""))).toEqual([
    { cmd: `echo "it's}"` },
    { cmd: "a\nb", workdir: "/a" },
    {},
    {},
  ]);
});

it.each([
  [run("cmd"), undefined],
  [run("cmd, workdir: '/a'"), "/a"],
  [run('cmd: "ls"') + run('cmd: "pwd", workdir: "/a"'), undefined],
])("knows the folder in %s", (source, expected) => expect(folder(source)).toBe(expected));

it("takes an unknown folder for the same only at the same place of the same script", () => {
  const source = run('cmd: "ls", workdir');
  const loading = `const workdir = load("next"); ${source}`;
  const folders = [
    folder(source),
    folder(source, "s", 1),
    folder(`//\n${source}`),
    folder(loading),
    folder(loading, "t"),
  ];
  expect(new Set(folders).size).toBe(folders.length);
  expect(folder(source, "t")).toBe(folders[0]);
});
