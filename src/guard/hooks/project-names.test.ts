import { renameSync, symlinkSync, writeFileSync } from "node:fs";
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
