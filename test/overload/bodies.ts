// Bodies that cost far more than their size suggests.
import protobuf from "protobufjs";
import { ROUTES } from "../../src/server/http/routes/routes.js";
import { request as exportOf, tool } from "../otlp-spans.js";

export const JSON_TYPE = { "content-type": "application/json" };
export const PROTOBUF_TYPE = { "content-type": "application/x-protobuf" };

/** Every route that takes a body. Those about an agent are about the supervised one of `cappedServer`. */
export const DOORS = ROUTES.filter(({ body }) => body).map(({ method, path, intake }) => ({
  method,
  path: path.replace("{name}", "idle"),
  intake,
}));

export const emptyObjects = (count: number) => `[${"{},".repeat(count)}{}]`;
export const nested = (depth: number) => `${'{"a":['.repeat(depth)}${"]}".repeat(depth)}`;

export const callWith = (args: string) => `{"type":"tool_call","agent":"heavy","tool":"t","args":${args}}`;
export const spanWith = (args: string) =>
  JSON.stringify(exportOf(tool([1, 0, 0, 1], "t", { "gen_ai.tool.call.arguments": args })));

/** A protobuf field that holds the parts, or with several numbers, a field in a field. */
export function field(numbers: number[], ...parts: (Uint8Array | string)[]): Buffer {
  return numbers.reduceRight(
    (inner, number) =>
      Buffer.from(
        protobuf.Writer.create()
          .uint32(number * 8 + 2)
          .bytes(inner)
          .finish(),
      ),
    Buffer.concat(parts.map((part) => Buffer.from(part))),
  );
}

export const emptyFields = (number: number, count: number) => Buffer.alloc(2 * count, field([number]));

/** An export of one span that has these fields beside its ids. */
export const protobufSpan = (...fields: Uint8Array[]) =>
  field([1, 2, 2], field([1], "sixteen bytes id"), field([2], "8 bytes!"), ...fields);

/** An attribute whose value is these fields of an `AnyValue`. */
export const attribute = (key: string, value: Uint8Array) => field([9], field([1], key), field([2], value));
