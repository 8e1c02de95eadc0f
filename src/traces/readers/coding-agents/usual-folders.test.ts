import { join } from "node:path";
import { expect, it } from "vitest";
import { usualFolders } from "./usual-folders.js";

const paths = (env) => usualFolders(env, "/h").map(({ path }) => path);
const native = (paths) => paths.map((path) => join(path));

it("looks under the home folder, also when a variable is empty", () => {
  expect(paths({ CODEX_HOME: "" })).toEqual(
    native([
      "/h/.claude/projects",
      "/h/.codex/sessions",
      "/h/.codex/archived_sessions",
      "/h/.gemini/tmp",
      "/h/.cache/.gemini/tmp",
    ]),
  );
});

it("follows each client's own variable", () => {
  expect(paths({ CLAUDE_CONFIG_DIR: "/a", CODEX_HOME: "/b", GEMINI_CLI_HOME: "/c" })).toEqual(
    native(["/a/projects", "/b/sessions", "/b/archived_sessions", "/c/.gemini/tmp", "/c/.cache/.gemini/tmp"]),
  );
});
