import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { EPOCH, spanId, TRACE_ID } from "../../../../test/otlp-spans.js";
import { readTrace } from "../../../../test/read-trace.js";
import { decodeBinaryFile } from "./binary-file.js";
import { otlp } from "./format.js";
import { decodeProtobufRequest } from "./protobuf.js";
import { readRequest } from "./request.js";

// Written byte by byte, so that a wrong field number in the schema cannot agree with itself.
const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >> 7)]);
function field(number, ...parts) {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([number * 8 + 2, ...varint(body.length)]), body]);
}
function time(number, ms) {
  const bytes = Buffer.alloc(9, number * 8 + 1);
  bytes.writeBigUInt64LE(BigInt(EPOCH + ms) * 1_000_000n, 1);
  return bytes;
}
const attribute = (number, key, value) => field(number, field(1, key), field(2, value));
function message(id, ...more) {
  const span = field(
    2,
    field(1, Buffer.from(TRACE_ID, "hex")),
    field(2, Buffer.from(spanId(id), "hex")),
    field(4, Buffer.from(spanId(99), "hex")),
    field(5, "execute_tool water"),
    [6 * 8, 1],
    time(7, id * 10),
    time(8, id * 10 + 5),
    attribute(9, "gen_ai.operation.name", field(1, "execute_tool")),
    ...more,
  );
  const resource = field(1, attribute(1, "service.name", field(1, "greenhouse")));
  return field(1, resource, field(2, field(1, field(1, "gardening")), span));
}
function framed(...messages) {
  return Buffer.concat(messages.flatMap((body) => [Buffer.from([0, 0, body.length >> 8, body.length & 255]), body]));
}
const LOGS = field(1, field(2, field(2, time(1, 0), field(3, "INFO"))));
const METRICS = field(1, field(2, field(2, field(1, "tokens"))));
const read = (bytes) => readTrace(bytes, { name: "spans.pb", formats: [otlp] });
const calls = ({ events }) => events.filter((event) => event.type === "tool_call").length;

describe("a protobuf file", () => {
  it("gives every field that is read, with false, 0 and empty values kept", () => {
    const bytes = message(
      1,
      attribute(9, "no", [2 * 8, 0]),
      attribute(9, "zero", [3 * 8, 0]),
      attribute(9, "blank", field(1, "")),
      attribute(9, "half", [4 * 8 + 1, 0, 0, 0, 0, 0, 0, 0xe0, 0x3f]),
      attribute(9, "nested", field(5, field(1, field(6, attribute(1, "k", field(7, "hi")))))),
      field(11, field(2, "exception"), attribute(3, "exception.type", field(1, "Dry"))),
      field(15, field(2, "no water"), [3 * 8, 2]),
    );
    const [{ span }] = readRequest(decodeProtobufRequest(bytes));
    expect(span).toEqual({
      traceId: TRACE_ID,
      spanId: spanId(1),
      parentId: spanId(99),
      name: "execute_tool water",
      start: EPOCH + 10,
      end: EPOCH + 15,
      status: "error",
      statusMessage: "no water",
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        no: false,
        zero: 0,
        blank: "",
        half: 0.5,
        nested: [{ k: "aGk=" }],
      },
      events: [{ name: "exception", attributes: { "exception.type": "Dry" } }],
      service: "greenhouse",
      scope: "gardening",
    });
  });

  it.each([
    ["one request", Buffer.concat([message(1), message(2)])],
    ["length-prefixed requests", framed(message(1), message(2))],
    ["spans among logs and metrics", framed(METRICS, message(1), Buffer.alloc(0), LOGS, message(2))],
    ["gzip", gzipSync(framed(message(1), message(2)))],
  ])("is read as %s", async (_, bytes) => {
    const result = await read(bytes);
    expect([calls(result), result.problems, result.warnings]).toEqual([2, [], []]);
  });

  it("only warns of a last message that is still being written", async () => {
    const result = await read(framed(message(1), message(2)).subarray(0, -9));
    expect([calls(result), result.problems]).toEqual([1, []]);
    expect(result.warnings).toMatchObject([{ message: "the last protobuf message is cut off" }]);
  });

  it("reports a damaged message and reads the others", async () => {
    const result = await read(framed(message(1), message(2).subarray(0, -9), message(3)));
    expect(calls(result)).toBe(2);
    expect(result.problems).toMatchObject([{ message: expect.stringContaining("message 2 is cut off or damaged") }]);
  });

  it("names zstd as the reason why it cannot be read", async () => {
    const { problems } = await read(framed(Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 4, 0, 1, 0, 0])));
    expect(problems).toMatchObject([{ message: expect.stringContaining("zstd") }]);
  });

  it("is not mistaken for other binary data", () => {
    for (const bytes of [METRICS, framed(METRICS), Buffer.alloc(0), Buffer.alloc(4096), Buffer.alloc(4096, 10)]) {
      expect(decodeBinaryFile(bytes)).toBeUndefined();
    }
    const opening = fc.constantFrom([], [10], [10, 60, 18, 50, 18, 40], [0, 0, 0, 40, 10]);
    const isForeign = (head, rest) => decodeBinaryFile(Uint8Array.from([...head, ...rest])) === undefined;
    fc.assert(fc.property(opening, fc.uint8Array({ maxLength: 300, size: "max" }), isForeign), {
      seed: 1,
      numRuns: 1000,
    });
  });
});
