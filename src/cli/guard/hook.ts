import { fstatSync, readSync, writeSync } from "node:fs";
import { answerHook, MAX_PAYLOAD_BYTES } from "../../guard/hooks/answer-hook.js";
import { dialectOf } from "../../guard/hooks/dialects.js";
import { telltaleHome } from "../home.js";
import { VERSION } from "../version.js";

const CHUNK_BYTES = 2 ** 16;
const SERVER_TIMEOUT_MS = 1000;

/**
 * Exits with 0, since a client may take any other code for a denial. Only at a session's end, where nothing can be
 * denied, does it exit with 1 so that the client shows why the run was stopped. It uses no streams, which are slow to load.
 */
export async function hook(args: string[]): Promise<number> {
  const dialect = await dialectOf(args[0]);
  // A client leaves `${NAME}` as it is when its settings pass on a variable that is not set.
  const isUnset = (name: string): boolean => process.env[name] === `\${${name}}`;
  for (const name of dialect?.settings.passedVariables?.filter(isUnset) ?? []) delete process.env[name];
  const { output, faults, exitMessage } = await answerHook({
    args,
    input: readPayload,
    env: process.env,
    home: telltaleHome(),
    version: VERSION,
    now: Date.now(),
    timeoutMs: SERVER_TIMEOUT_MS,
  });
  await writeAll(1, `${dialect?.print?.(output) ?? JSON.stringify(output)}\n`);
  for (const fault of faults) await writeAll(2, `telltale hook: ${fault}\n`);
  if (exitMessage === undefined) return 0;
  await writeAll(2, `${exitMessage}\n`);
  return 1;
}

async function readPayload(): Promise<string> {
  // A person who tries the command at a terminal is told what it wants, and not left waiting.
  if (fstatSync(0).isCharacterDevice()) return "";
  const chunks: Buffer[] = [];
  let bytes = 0;
  for (;;) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const length = await whenReady(() => readSync(0, chunk));
    if (length === 0) break;
    // One chunk past the limit is kept, so that the payload is known to be too large and still names its session.
    if (bytes <= MAX_PAYLOAD_BYTES) chunks.push(chunk.subarray(0, length));
    bytes += length;
  }
  // Every client sends UTF-8, so the hook does not load the library that decodes files.
  return Buffer.concat(chunks).toString();
}

async function writeAll(descriptor: number, text: string): Promise<void> {
  const bytes = Buffer.from(text);
  for (let done = 0, length = -1; done < bytes.length && length !== 0; done += length) {
    length = await whenReady(() => writeSync(descriptor, bytes, done));
  }
}

/** The bytes that were moved, or 0 if the other end is closed. A client's pipe may be one that does not block. */
async function whenReady(move: () => number): Promise<number> {
  for (;;) {
    try {
      return move();
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") return 0;
      await new Promise((resolve) => setTimeout(resolve, 2));
    }
  }
}
