import { resolve } from "node:path";

/** npm runs a script in the project's root, and keeps the folder that it was called from in INIT_CWD. */
export function callersPath(path: string): string {
  return resolve(process.env.INIT_CWD ?? ".", path);
}
