import { Readable } from "node:stream";
import { runInNewContext } from "node:vm";
import { describe, expect, test } from "vitest";
import { revokedProxy, withThrowingGetter } from "../../../test/awkward-values.js";
import { isOpaque, readableFields, toJson, toText } from "./to-json.js";

describe("toJson copies", () => {
  test.each([
    ["a BigInt, digit for digit", 2n ** 70n, "1180591620717411303424"],
    ["numbers that JSON lacks", [Number.NaN, -1 / 0, -0], ["NaN", "-Infinity", 0]],
    ["a Date", new Date(0), "1970-01-01T00:00:00.000Z"],
    ["an invalid Date", new Date(Number.NaN), null],
    ["a Buffer of text", Buffer.from("café"), "café"],
    ["other bytes", new Uint8Array([0xff, 0x41]).buffer, "ÿA"],
    ["an error, with its fields", Object.assign(new TypeError("no"), { code: 7 }), { code: 7, error: "TypeError: no" }],
    ["an error of another realm", runInNewContext('new Error("no")'), { error: "Error: no" }],
    ["a Map by name", new Map([["token", "a"]]), { token: "a" }],
    ["a Map by anything else", new Map([[1, "a"]]), [[1, "a"]]],
    ["headers", new Headers({ Accept: "a" }), { accept: "a" }],
    ["a Set", new Set([1, 2]), [1, 2]],
    ["a URL", new URL("https://example.com/a"), "https://example.com/a"],
    ["a pattern", /a+/i, "/a+/i"],
    ["a boxed number", Object(5), 5],
    ["a response, without reading it", new Response("gone", { status: 404 }), { status: 404, url: "" }],
    ["what JSON leaves out", { a: undefined, b: [undefined], c() {} }, { b: [null], c: "[function]" }],
    ["the fields beside a getter that throws", withThrowingGetter({ id: 1 }, "bad"), { id: 1, bad: "[unreadable]" }],
    ["a revoked proxy", [revokedProxy()], ["[unreadable]"]],
  ])("%s", (_name, given, expected) => {
    expect(toJson(given)).toEqual(expected);
  });

  test("a shared child twice, and a cycle once", () => {
    const child = { id: 1 };
    const parent = { one: child, other: child, self: {} };
    parent.self = parent;
    expect(toJson(parent)).toEqual({ one: child, other: child, self: "[circular]" });
  });

  test("no deeper than it is told", () => {
    expect(toJson([[[1]]], 2)).toEqual([["[too deep]"]]);
  });

  test("only the start of a value that describes an endless tree", () => {
    let tree: unknown = Array(100).fill(1);
    for (let level = 0; level < 50; level++) tree = [tree, tree];
    expect(toJson(tree)[1]).toBe("[too large]");
    expect(toJson(Array(2 ** 32 - 1)).at(-1)).toBe("[too large]");
  });
});

test("toText gives an error with its cause, and anything else as JSON", () => {
  const error = new TypeError("fetch failed", { cause: new Error("connect ECONNREFUSED") });
  expect(toText(error)).toBe("TypeError: fetch failed (connect ECONNREFUSED)");
  expect([toText({ a: 1 }), toText(5), toText(revokedProxy())]).toEqual(['{"a":1}', "5", "[unreadable]"]);
});

test("readableFields leaves out what cannot be read", () => {
  expect(readableFields(withThrowingGetter({ id: 1 }, "bad"))).toEqual({ id: 1 });
  for (const value of [revokedProxy(), [], null, "text"]) expect(readableFields(value)).toBeUndefined();
});

test("a value is opaque when its copy would hide its content", () => {
  class Private {
    #id = 1;
    read() {
      return this.#id;
    }
  }
  const hidden = new Private();
  const opaque = [new ReadableStream(), Readable.from([]), (function* () {})(), new Response("a"), hidden, () => {}];
  expect(opaque.map(isOpaque)).not.toContain(false);
  const plain = [{}, [], new Map(), new Set(), new Date(), new Error(""), new Response("", { status: 500 }), "", null];
  expect(plain.map(isOpaque)).not.toContain(true);
});
