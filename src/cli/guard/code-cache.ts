import { closeSync, fstatSync, openSync, readFileSync, type Stats, statSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";
import { replaceFile } from "../../guard/hooks/replace-file.js";

/** V8 caches only the functions that have run, so the cache is written again after each of its first uses. */
const LEARNING_USES = 16;
const WRITABLE_BY_OTHERS = 0o022;
/** A cache file starts with the second in which it was written and the number of its uses, as 32 bits each. */
const HEADER_BYTES = 8;

/**
 * Loads a bundle with the bytecode that earlier processes compiled, and that `save` keeps for later ones. Without this
 * cache, the hook takes 30% longer. The bundle holds one function of `module` and `require`.
 * V8 compares only the length of the source, so `cachePath` must name the build.
 */
export function loadCached<Exports>(
  filename: string,
  requireModule: (id: string) => unknown,
  cachePath: string,
): { exports: Exports; save(): void } {
  const cache = readCache(cachePath);
  const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: cache?.code });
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

/**
 * V8 may crash on damaged bytecode, and a checksum of so much would take longer than the hook can spare. So the file is
 * flushed against a power cut, and given the time in its header, which any later write to it would change.
 */
function writeCache(path: string, script: Script, uses: number): void {
  try {
    if (!isOwn(statSync(dirname(path)))) return;
    const writtenAt = Math.floor(Date.now() / 1000);
    const header = Buffer.alloc(HEADER_BYTES);
    header.writeUInt32LE(writtenAt, 0);
    header.writeUInt32LE(uses, 4);
    replaceFile(path, Buffer.concat([header, script.createCachedData()]), { mode: 0o600, flush: true });
    utimesSync(path, writtenAt, writtenAt);
  } catch {
    // Without a cache, the next process compiles the bundle itself.
  }
}

function readCache(path: string): { code: Buffer; uses: number } | undefined {
  try {
    const file = readOwnFile(path);
    if (file === undefined || file.changedAt !== file.bytes.readUInt32LE(0) * 1000) return undefined;
    return { code: file.bytes.subarray(HEADER_BYTES), uses: file.bytes.readUInt32LE(4) };
  } catch {
    return undefined;
  }
}

/** The bytes will be run, so nobody else may have written them, or have moved another file to their place. */
function readOwnFile(path: string): { bytes: Buffer; changedAt: number } | undefined {
  if (!isOwn(statSync(dirname(path)))) return undefined;
  const descriptor = openSync(path, "r");
  try {
    const stats = fstatSync(descriptor);
    return isOwn(stats) ? { bytes: readFileSync(descriptor), changedAt: stats.mtimeMs } : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Always false on Windows, where these fields do not say who may write. */
function isOwn({ uid, mode }: Stats): boolean {
  return uid === process.getuid?.() && (mode & WRITABLE_BY_OTHERS) === 0;
}
