import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "dist", "telltale.cjs");

/** A temporary folder that is removed after the test. A list is written as JSONL, and any other object as JSON. */
export function folderWith(files: Record<string, string | Uint8Array | object> = {}): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "telltale-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    const records = Array.isArray(content) ? content.flat(Number.POSITIVE_INFINITY) : [content];
    const isRaw = typeof content === "string" || content instanceof Uint8Array;
    writeFileSync(join(folder, name), isRaw ? content : records.map((each) => `${JSON.stringify(each)}\n`).join(""));
  }
  return folder;
}

/** Runs the built command with an empty home and a bare environment, so that it sees nothing of this machine. */
export function telltale(
  args: string[],
  { cwd, input, env }: { cwd?: string; input?: string | Uint8Array; env?: object } = {},
) {
  const home = folderWith();
  const { status, stdout, stderr } = spawnSync(process.execPath, [BIN, ...args], {
    cwd: cwd ?? home,
    input,
    env: { HOME: home, USERPROFILE: home, ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  return { status, stdout, stderr };
}
