import { basename } from "node:path";

const TRACE_NAME = /\.(?:json|jsonl|ndjson|traj|pb|binpb|otlp)(?:\.(?:\d+|gz|zst|xz|bz2|zip))*$/i;
const RECORD_LOG_NAME = /\.(?:jsonl|ndjson|traj|traj\.json)(?:\.(?:\d+|gz))*$/i;
const EXTENSIONS = /(?:\.(?:json|jsonl|ndjson|traj|pb|binpb|otlp|gz|csv|log|txt))+$/i;
const OTHER_KINDS = new Set(
  [
    "md mdx rst html htm css svg pdf docx xlsx pptx ipynb",
    "js mjs cjs jsx ts tsx map py pyc rb go rs java c h cpp sh sql yaml yml toml lock patch diff",
    "png jpg jpeg gif webp ico mp3 mp4 mov wav woff woff2 ttf so dll exe wasm safetensors gguf parquet",
  ].flatMap((group) => group.split(" ")),
);

/** A file's name without its folder and extensions. Dots within a name, as in `gpt-4.1.json`, stay. */
export function traceName(path: string): string {
  return path === "-" ? "stdin" : basename(path).replace(EXTENSIONS, "") || basename(path);
}

/** Whether the name is one that traces have, though other JSON has it too. */
export function hasTraceName(path: string): boolean {
  return TRACE_NAME.test(basename(path));
}

/** Whether the extension is that of a log of records, as `.jsonl` is and `.json` is not. */
export function hasRecordLogName(path: string): boolean {
  return RECORD_LOG_NAME.test(basename(path));
}

/** Documents, code and media are not opened: a manual that quotes an event is no trace. */
export function hasOtherName(path: string): boolean {
  const name = basename(path).toLowerCase();
  // On other file systems, macOS keeps each file's metadata in a file whose name begins with `._`.
  return name.startsWith("._") || (name.includes(".") && OTHER_KINDS.has(name.slice(name.lastIndexOf(".") + 1)));
}
