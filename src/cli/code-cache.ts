import { closeSync, fstatSync, openSync, readFileSync } from "node:fs";
import { Script } from "node:vm";
import { PRIVATE_FILE, replaceFile } from "../adapters/hooks/state-files.js";

/** V8 keeps only the functions that have run, so each of a cache's first uses adds its own. */
const LEARNING_USES = 16;
const WRITABLE_BY_OTHERS = 0o022;

/**
 * Loads a CommonJS bundle with the bytecode that earlier processes compiled, and that `save` keeps for later ones.
 * V8 compares only the length of the source, so `cachePath` must name the build. A bad cache only costs time.
 */
export function loadCached<Exports>(
  filename: string,
  requireModule: (id: string) => unknown,
  cachePath: string,
): { exports: Exports; save(): void } {
  const cache = readCache(cachePath);
  const source = `(function (module, require) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData: cache?.code });
  const uses = cache && !script.cachedDataRejected ? cache.uses : 0;
  const loaded = { exports: {} as Exports };
  script.runInThisContext()(loaded, requireModule);
  return {
    exports: loaded.exports,
    save() {
      if (uses < LEARNING_USES) writeCache(cachePath, script, uses + 1);
    },
  };
}

/** V8 may crash on damaged bytecode, so it is stored twice: comparing the two is far quicker than any checksum. */
function writeCache(path: string, script: Script, uses: number): void {
  try {
    const half = Buffer.concat([script.createCachedData(), Buffer.of(uses)]);
    replaceFile(path, Buffer.concat([half, half]), PRIVATE_FILE);
  } catch {
    // The next process compiles for itself.
  }
}

function readCache(path: string): { code: Buffer; uses: number } | undefined {
  try {
    const bytes = readOwnFile(path);
    const half = bytes?.subarray(0, bytes.length / 2);
    if (!half || !bytes?.subarray(half.length).equals(half)) return undefined;
    return { code: half.subarray(0, -1), uses: half.readUInt8(half.length - 1) };
  } catch {
    return undefined;
  }
}

/** The bytes will be run, so nobody else may have written them. */
function readOwnFile(path: string): Buffer | undefined {
  const descriptor = openSync(path, "r");
  try {
    const { uid, mode } = fstatSync(descriptor);
    const isOwn = process.getuid === undefined || (uid === process.getuid() && (mode & WRITABLE_BY_OTHERS) === 0);
    return isOwn ? readFileSync(descriptor) : undefined;
  } finally {
    closeSync(descriptor);
  }
}
