import { describe, expect, it } from "vitest";
import { EPOCH, request, span, TRACE_ID } from "../../../../test/otlp-spans.js";
import { readRequest, signalOf } from "./request.js";

const IDS = { traceId: TRACE_ID, spanId: "00f067aa0ba902b7" };
const read = (fields) => [...readRequest({ resourceSpans: [{ scopeSpans: [{ spans: [{ ...IDS, ...fields }] }] }] })][0];
const base64 = (hex) => Buffer.from(hex, "hex").toString("base64");

describe("an export request in JSON", () => {
  it("gives spans that survive being stored as JSON", () => {
    const events = [{ name: "exception", attributes: { "exception.type": "Dry" } }];
    const written = span([2, 1, 0.25, 9], { n: 3, x: 0.5, b: false }, { status: "error", statusMessage: "no", events });
    const [entry] = readRequest(JSON.parse(JSON.stringify(request(written))));
    expect(entry.span).toStrictEqual(written);
    expect(JSON.parse(JSON.stringify(entry.span))).toStrictEqual(written);
  });

  it.each([
    ["upper case", TRACE_ID.toUpperCase(), "00F067AA0BA902B7"],
    ["base64", base64(TRACE_ID), base64(IDS.spanId)],
    ["a 0x prefix", `0x${TRACE_ID}`, `0x${IDS.spanId}`],
    ["trimmed zeros", TRACE_ID, "f067aa0ba902b7"],
  ])("reads ids in %s", (_, traceId, spanId) => {
    expect(read({ traceId, spanId }).span).toMatchObject(IDS);
  });

  it.each(["", null, "0000000000000000"])("takes a parent of %j for none", (parentSpanId) => {
    expect(read({ parentSpanId }).span).not.toHaveProperty("parentId");
  });

  it("still links spans whose ids are plain words", () => {
    expect(read({ parentSpanId: "__proto__" }).span.parentId).toBe(read({ spanId: "__proto__" }).span.spanId);
  });

  it.each([
    [{ code: "STATUS_CODE_ERROR" }, "error"],
    [{ code: "2" }, "error"],
    [{ code: "STATUS_CODE_OK" }, "ok"],
    [{}, "unset"],
    [undefined, "unset"],
  ])("reads the status %j", (status, expected) => {
    expect(read({ status }).span.status).toBe(expected);
  });

  it.each([`${EPOCH}000000`, EPOCH * 1e6, "2026-03-02T09:00:00Z"])("reads the time %j", (startTimeUnixNano) => {
    expect(read({ startTimeUnixNano }).span).toMatchObject({ start: EPOCH, end: EPOCH });
  });

  it("unwraps nested values and keeps every digit of a long integer", () => {
    const list = { arrayValue: { values: [{ intValue: 1 }, { intValue: "9007199254740993" }] } };
    const attributes = [{ key: "a", value: { kvlistValue: { values: [{ key: "list", value: list }] } } }, { key: "b" }];
    expect(read({ attributes }).span.attributes).toEqual({ a: { list: [1, "9007199254740993"] } });
  });

  it.each([
    { batches: [{ instrumentationLibrarySpans: [{ instrumentationLibrary: { name: "s" }, spans: [IDS] }] }] },
    {
      resource_spans: [
        { scope_spans: [{ scope: { name: "s" }, spans: [{ trace_id: TRACE_ID, span_id: IDS.spanId }] }] },
      ],
    },
  ])("reads other spellings of its keys", (value) => {
    expect(signalOf(value)).toBe("traces");
    expect([...readRequest(value)].map((entry) => entry.span)).toMatchObject([{ ...IDS, scope: "s" }]);
  });

  it.each([{ batches: [{ size: 3 }] }, { resourceLogs: [] }, [], "resourceSpans"])("is not %j", (value) => {
    expect(signalOf(value)).not.toBe("traces");
  });

  it("names what is wrong with a span", () => {
    expect(read({ spanId: "" }).problem).toBe('a span needs a "spanId"');
    expect(read({ endTimeUnixNano: "soon" }).problem).toContain('"endTimeUnixNano" must be a time');
  });
});
