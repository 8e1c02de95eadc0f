import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { Unavailable } from "./speed/measure.js";

/** Imports one file of a peer, after checking that the pinned version is the installed one. */
export async function importPeer<Module>(
  root: string,
  name: string,
  file: string,
): Promise<{ module: Module; version: string }> {
  const peers = join(root, "bench", "peers");
  const folder = join(peers, "node_modules", name);
  const manifestIn = (where: string): { version?: string; dependencies?: Record<string, string> } =>
    existsSync(join(where, "package.json")) ? JSON.parse(readFileSync(join(where, "package.json"), "utf8")) : {};
  const version = manifestIn(peers).dependencies?.[name];
  if (version === undefined || manifestIn(folder).version !== version) {
    throw new Unavailable(`${name} ${version} is not installed; run: npm ci --prefix bench/peers --ignore-scripts`);
  }
  return { module: await import(pathToFileURL(join(folder, file)).href), version };
}
