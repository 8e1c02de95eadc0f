import type { Json } from "../../../core/events/json.js";
import { decodeProtobufRequest } from "./protobuf.js";
import type { Signal } from "./span.js";

/** The keys of the records that stand for what could not be decoded. They hold the message. */
export const BINARY_PROBLEM = "telltale.problem";
export const BINARY_WARNING = "telltale.warning";

const PREFIX_BYTES = 4;
const ZSTD_MAGIC = [0x28, 0xb5, 0x2f, 0xfd];
/** A Collector can write metrics to the same file, ahead of the first spans or logs. */
const FRAMES_PROBED = 100;
const FIELDS_PROBED = 1000;
const FIXED_64 = 1;
const DELIMITED = 2;

interface Frame {
  bytes: Uint8Array;
  isWhole: boolean;
}

/** The requests in a file that holds one, or many with the Collector's length prefix. Undefined for other bytes. */
export function decodeBinaryFile(bytes: Uint8Array): Json[] | undefined {
  if (signalIn(bytes)) return [decodeOrExplain(bytes, "the protobuf request")];
  let probed = 0;
  for (const frame of frames(bytes)) {
    if (frame.isWhole && ZSTD_MAGIC.every((byte, index) => frame.bytes[index] === byte)) {
      return [{ [BINARY_PROBLEM]: "the messages are compressed with zstd; export them without `compression`" }];
    }
    if (signalIn(frame.bytes)) return Array.from(frames(bytes), decodeFrame);
    if (!opensRequest(frame.bytes) || ++probed === FRAMES_PROBED) break;
  }
  return undefined;
}

function decodeFrame({ bytes, isWhole }: Frame, index: number): Json {
  if (!isWhole) return { [BINARY_WARNING]: "the last protobuf message is cut off" };
  const isOtherSignal = opensRequest(bytes) && !signalIn(bytes);
  return isOtherSignal ? {} : decodeOrExplain(bytes, `protobuf message ${index + 1}`);
}

function decodeOrExplain(bytes: Uint8Array, what: string): Json {
  try {
    return decodeProtobufRequest(bytes, signalIn(bytes));
  } catch (error) {
    return { [BINARY_PROBLEM]: `${what} is cut off or damaged (${error instanceof Error ? error.message : error})` };
  }
}

function* frames(bytes: Uint8Array): Generator<Frame> {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  for (let offset = 0; offset < bytes.length; ) {
    const start = offset + PREFIX_BYTES;
    offset = start <= bytes.length ? start + view.getUint32(offset) : start;
    if (offset > start || offset > bytes.length) {
      yield { bytes: bytes.subarray(start, offset), isWhole: offset <= bytes.length };
    } else if (start === PREFIX_BYTES) {
      return; // Many foreign files open with zeros.
    }
  }
}

function opensRequest(bytes: Uint8Array): boolean {
  return bytes[0] === 0x0a;
}

/**
 * Almost any bytes decode as some protobuf message, so this looks three deep for a span, which has ids of 16 and 8
 * bytes, or for a log record, which has one of its two times.
 */
function signalIn(request: Uint8Array): Signal | undefined {
  if (!opensRequest(request)) return undefined;
  for (const resource of fieldsNumbered(request, 1)) {
    for (const scope of fieldsNumbered(resource, 2)) {
      for (const item of fieldsNumbered(scope, 2)) {
        if (fieldsNumbered(item, 1)[0]?.length === 16 && fieldsNumbered(item, 2)[0]?.length === 8) return "traces";
        if ([1, 11].some((field) => fieldsNumbered(item, field, FIXED_64).some(isRecentTime))) return "logs";
      }
    }
  }
  return undefined;
}

/** The last byte of a time in nanoseconds is the highest, and these values of it span the years 2015 to 2043. */
function isRecentTime(time: Uint8Array): boolean {
  const highest = time[7] ?? 0;
  return highest >= 0x14 && highest < 0x20;
}

/** A message's fields with this number and wire type, as far as its bytes make sense. */
function fieldsNumbered(message: Uint8Array, number: number, wanted = DELIMITED): Uint8Array[] {
  const found: Uint8Array[] = [];
  let offset = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = message[offset++] ?? 0;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) break;
    }
    return value;
  };
  for (let count = 0; offset < message.length && count < FIELDS_PROBED; count++) {
    const tag = varint();
    const wireType = tag % 8;
    if (wireType === 0) varint();
    else if (wireType === 5) offset += 4;
    else if (wireType === FIXED_64 || wireType === DELIMITED) {
      const length = wireType === FIXED_64 ? 8 : varint();
      if (tag === number * 8 + wanted) found.push(message.subarray(offset, offset + length));
      offset += length;
    } else break;
  }
  return found;
}
