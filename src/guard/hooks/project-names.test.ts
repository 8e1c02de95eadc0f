import { cpSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { agentName } from "../../traces/readers/coding-agents/names.js";
import { nameProject, readAgentNames } from "./project-names.js";

function projects() {
  const root = folderWith({ "a/shop/.git/HEAD": "", "b/shop/.git/HEAD": "", "tree/shop/.git": "", "link/x": "" });
  const home = join(root, "home");
  const nameOf = (folder: string, client = "codex") =>
    nameProject(home, client, join(root, folder), expect.unreachable);
  return { root, home, nameOf };
}

test("the first of two projects keeps its name, each keeps what it got, and a scan gives the same", () => {
  const { root, home, nameOf } = projects();
  const names = [nameOf("a/shop"), nameOf("b/shop")];
  expect(names).toEqual(["codex/shop", expect.stringMatching(/^codex\/shop-\w{6}$/)]);
  expect([nameOf("a/shop"), nameOf("b/shop")]).toEqual(names);
  expect(nameOf("b/shop", "claude-code")).toBe("claude-code/shop");
  expect(["a/shop", "b/shop"].map((each) => agentName("codex", join(root, each), readAgentNames(home)))).toEqual(names);
});

test("a worktree, a link and a project that has moved keep the project's name", () => {
  const { root, nameOf } = projects();
  const [first, second] = [nameOf("a/shop"), nameOf("b/shop")];
  writeFileSync(join(root, "tree/shop/.git"), `gitdir: ${root}/b/shop/.git/worktrees/shop\n`);
  symlinkSync(join(root, "a/shop"), join(root, "link/shop"));
  expect([nameOf("link/shop"), nameOf("tree/shop")]).toEqual([first, second]);
  renameSync(join(root, "a"), join(root, "moved"));
  expect([nameOf("b/shop"), nameOf("moved/shop")]).toEqual([second, first]);
});

test("a project keeps its name while it is away, and one with a suffix keeps that when it moves", () => {
  const { root, nameOf } = projects();
  const first = nameOf("a/shop");
  renameSync(join(root, "a"), join(root, "unmounted"));
  const second = nameOf("b/shop");
  renameSync(join(root, "unmounted"), join(root, "a"));
  renameSync(join(root, "b"), join(root, "c"));
  expect([nameOf("a/shop"), nameOf("c/shop")]).toEqual([first, second]);
  mkdirSync(join(root, "b/shop"), { recursive: true });
  expect(new Set([first, second, nameOf("b/shop")]).size).toBe(3);
});

test("a new folder does not get the name of one that was removed, whose inode it may have", () => {
  const { root, nameOf } = projects();
  const first = nameOf("a/shop");
  rmSync(join(root, "a/shop"), { recursive: true });
  mkdirSync(join(root, "b/shop/shop"));
  expect(nameOf("b/shop/shop")).not.toBe(first);
});

test.each([
  ["logs/HEAD", "0000 4f2a Ann 1772442000 +0000\tcommit (initial): Start\n"],
  ["config", '[remote "origin"]\n\turl = git@example.com:ann/shop.git\n'],
])("a repository that moves to another disk is known by its %s, but a copy beside it is another", (file, text) => {
  const { root, nameOf } = projects();
  mkdirSync(join(root, "a/shop/.git/logs"));
  writeFileSync(join(root, "a/shop/.git", file), text);
  const first = nameOf("a/shop");
  for (const copy of ["copy", "disk"]) cpSync(join(root, "a"), join(root, copy), { recursive: true });
  expect(nameOf("copy/shop")).not.toBe(first);
  rmSync(join(root, "a"), { recursive: true });
  expect(nameOf("disk/shop")).toBe(first);
});
