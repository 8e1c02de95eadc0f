import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { telltaleHome } from "./home.js";

test.each([
  ["linux", {}, join(homedir(), ".local", "share", "telltale")],
  ["linux", { TELLTALE_HOME: "", XDG_DATA_HOME: "/data" }, join("/data", "telltale")],
  ["linux", { XDG_DATA_HOME: "relative" }, join(homedir(), ".local", "share", "telltale")],
  ["darwin", {}, join(homedir(), "Library", "Application Support", "telltale")],
  ["win32", { LOCALAPPDATA: "/local" }, join("/local", "telltale")],
  ["darwin", { TELLTALE_HOME: "data" }, resolve("data")],
  ["linux", { TELLTALE_HOME: "~/data" }, join(homedir(), "data")],
])("the home on %s with %o", (platform, env, expected) => {
  expect(telltaleHome(env, platform)).toBe(expected);
});
