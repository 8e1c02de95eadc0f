import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { toJson, toPayload } from "./to-json.js";

const SIZE = 40_000;
const bytes = (last = 0) =>
  Buffer.concat([createHash("shake128", { outputLength: SIZE - 1 }).digest(), Buffer.of(last)]);

describe.each<[string, (data: Buffer) => unknown]>([
  ["a Buffer", (data) => data],
  ["a typed array", (data) => new Float32Array(new Uint8Array(data).buffer)],
  ["a view of a part", (data) => new DataView(new Uint8Array([9, ...data, 9]).buffer, 1, SIZE)],
  ["an ArrayBuffer", (data) => new Uint8Array(data).buffer],
  ["a Buffer that has been through JSON", (data) => data.toJSON()],
  ["a Buffer as JSON text", (data) => JSON.stringify({ file: data })],
  ["a typed array as JSON text", (data) => JSON.stringify(new Uint8Array(data))],
  ["base64", (data) => data.toString("base64")],
  ["base64 in a Buffer", (data) => Buffer.from(data.toString("base64url"))],
  ["a data URL", (data) => ({ url: `data:image/png;base64,${data.toString("base64")}` })],
])("%s", (_name, form) => {
  test("becomes a short note, which differs if one byte does", () => {
    const note = toPayload(form(bytes()));
    expect(JSON.stringify(note)).toMatch(/^.{0,40}\[binary: \d+ \w+, \w{14}\].{0,4}$/);
    expect(toPayload(form(bytes()))).toEqual(note);
    expect(toPayload(form(bytes(1)))).not.toEqual(note);
  });
});

test("JSON text around base64 stays valid", () => {
  const text = JSON.stringify({ ok: true, log: `saved:\n${bytes().toString("base64")}\ndone` });
  expect(JSON.parse(toPayload(text))).toEqual({ ok: true, log: expect.stringMatching(/^saved:\n\[binary.*\]\ndone$/) });
});

test("base64 that is broken into lines keeps only its first and last", () => {
  const wrapped = (last: number) =>
    toPayload(bytes(last).reverse().toString("base64").padStart(53_436, "A").replace(/.{76}/g, "$&\n"));
  expect(wrapped(0)).toMatch(/^\S{76}\n\[binary: .*\]\n\S{1,76}$/);
  expect(wrapped(0)).not.toBe(wrapped(1));
});

test("text stays text, in bytes too", () => {
  const long = "Line 1 of many\n".repeat(5000);
  const notBytes = { type: "Buffer", data: [1, 256] };
  const given = [
    Buffer.from(long),
    Buffer.from("café", "latin1"),
    Buffer.from("ok").toJSON(),
    "a".repeat(SIZE),
    notBytes,
  ];
  expect(toPayload(given)).toEqual([long, "café", "ok", "a".repeat(SIZE), notBytes]);
});

test("a Blob inside a payload equals only itself", () => {
  const [one, other] = [new Blob(["a"]), new File(["b"], "b.txt")];
  expect(toPayload({ file: one })).toEqual(toPayload({ file: one }));
  expect(toPayload({ file: one })).not.toEqual(toPayload({ file: other }));
});

test("data that is passed on, such as a trigger's, keeps its content", () => {
  const given = { image: bytes().toString("base64"), file: bytes().toJSON() };
  expect(toJson(given)).toEqual(given);
});
