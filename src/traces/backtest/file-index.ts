import { realpathSync, statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { traceName } from "../readers/input/file-names.js";

/** `unread` means that the file exists but gave no run, as when only some labelled files are backtested. */
type FileMatch = { source: string } | { candidates: string[] } | "unread" | "missing";

/** Finds the file that a label means among those that were read. */
export class FileIndex {
  private readonly byRealPath = new Map<string, string>();
  private readonly byName = new Map<string, Set<string>>();

  constructor(
    sources: Iterable<string>,
    private readonly labelsPath: string,
  ) {
    for (const source of sources) {
      this.byRealPath.set(realFile(source) ?? source, source);
      for (const name of [basename(source), traceName(source)].map((each) => each.normalize())) {
        this.byName.set(name, (this.byName.get(name) ?? new Set()).add(source));
      }
    }
  }

  find(written: string): FileMatch {
    const path = written.replaceAll("\\", "/");
    const spellings = [written, path, path.normalize("NFC"), path.normalize("NFD")];
    const onDisk = new Set(
      [dirname(this.labelsPath), "."].flatMap((folder) =>
        [...new Set(spellings)].flatMap((spelling) => realFile(resolve(folder, spelling)) ?? []),
      ),
    );
    // A path that exists is the file meant. Matching by name instead would label another file of the same name.
    if (onDisk.size > 0 && ![...onDisk].some((real) => this.byRealPath.has(real))) return "unread";
    const found = onDisk.size > 0 ? onDisk : (this.byName.get(path.normalize()) ?? []);
    const [source, ...others] = [...found].map((each) => this.byRealPath.get(each) ?? each);
    if (source === undefined) return "missing";
    return others.length === 0 ? { source } : { candidates: [source, ...others] };
  }
}

function realFile(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? realpathSync.native(path) : undefined;
  } catch {
    return undefined;
  }
}
