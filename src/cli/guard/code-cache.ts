import { closeSync, fstatSync, openSync, readFileSync, type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";
import { intactContent, writeTwice } from "../../guard/hooks/state-files.js";

/** V8 keeps only the functions that have run, so each of a cache's first uses adds its own. */
const LEARNING_USES = 16;
const WRITABLE_BY_OTHERS = 0o022;

/**
 * Loads a bundle with the bytecode that earlier processes compiled, and that `save` keeps for later ones. The file is
 * ASCII, and holds one function of `module` and `require`.
 * V8 compares only the length of the source, so `cachePath` must name the build. A bad cache only costs time.
 */
export function loadCached<Exports>(
  filename: string,
  requireModule: (id: string) => unknown,
  cachePath: string,
): { exports: Exports; save(): void } {
  const cache = readCache(cachePath);
  const script = new Script(readFileSync(filename, "latin1"), { filename, cachedData: cache?.code });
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

function writeCache(path: string, script: Script, uses: number): void {
  try {
    if (!isOwn(statSync(dirname(path)))) return;
    writeTwice(path, Buffer.concat([script.createCachedData(), Buffer.of(uses)]));
  } catch {
    // The next process compiles for itself.
  }
}

function readCache(path: string): { code: Buffer; uses: number } | undefined {
  try {
    const bytes = readOwnFile(path);
    // V8 does not check its bytecode, and may crash on damage.
    const content = bytes && intactContent(bytes);
    return content && { code: content.subarray(0, -1), uses: content.readUInt8(content.length - 1) };
  } catch {
    return undefined;
  }
}

/** The bytes will be run, so nobody else may have written them, or have moved another file to their place. */
function readOwnFile(path: string): Buffer | undefined {
  if (!isOwn(statSync(dirname(path)))) return undefined;
  const descriptor = openSync(path, "r");
  try {
    return isOwn(fstatSync(descriptor)) ? readFileSync(descriptor) : undefined;
  } finally {
    closeSync(descriptor);
  }
}

/** Never on Windows, where these fields say nothing of who may write. */
function isOwn({ uid, mode }: Stats): boolean {
  return uid === process.getuid?.() && (mode & WRITABLE_BY_OTHERS) === 0;
}
