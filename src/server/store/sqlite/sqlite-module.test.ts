import Sqlite from "better-sqlite3";
import { expect, test, vi } from "vitest";
import { loadSqlite } from "./sqlite-module.js";

const installed = (version, module) => vi.fn((id) => (id.endsWith("package.json") ? { version } : module));
const failing = (message) =>
  class {
    constructor() {
      throw new Error(message);
    }
  };

test.each([
  ["20.20.2", "better-sqlite3@12"],
  ["24.1.0", "better-sqlite3@13"],
])("on Node %s, a missing package is to be installed as %s", (node, wanted) => {
  const missing = () => {
    throw new Error("Cannot find module");
  };
  expect(() => loadSqlite(missing, node)).toThrow(`not installed. Run "npm install ${wanted}"`);
});

test("version 13 is refused on Node 20 before it is loaded, and taken on 22", () => {
  const load = installed("13.2.0", Sqlite);
  expect(() => loadSqlite(load, "20.20.2")).toThrow(/would crash Node.js 20.20.2.*better-sqlite3@12/);
  expect(load).not.toHaveBeenCalledWith("better-sqlite3");
  expect(loadSqlite(load, "22.0.0")).toBe(Sqlite);
});

test.each([
  ["Could not locate the bindings file.", /has not been built.*npm rebuild better-sqlite3/],
  ["was compiled against a different Node.js version using NODE_MODULE_VERSION 115", /another version.*npm rebuild/],
])("a binary that fails with %j is to be rebuilt", (message, advice) => {
  expect(() => loadSqlite(installed("12.11.1", failing(message)), "22.0.0")).toThrow(advice);
});
