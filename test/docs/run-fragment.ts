import { transformSync } from "esbuild";
import { ENTRY_POINTS } from "./entry-points.js";

const AsyncFunction = (async () => {}).constructor as FunctionConstructor;

/** Runs an example in this process, with the names that it takes for granted in scope. Gives the constants it declares. */
export function runFragment(code: string, given: Record<string, unknown> = {}) {
  const script = transformSync(code, { loader: "ts" }).code;
  const declared = [...script.matchAll(/^const (\w+) =/gm)].map(([, name]) => name);
  const body = script.replace(/^import (\{.*\}) from (".*");$/gm, "const $1 = await load($2);");
  const scope = { ...given, load: (name: string) => import(ENTRY_POINTS[name] ?? name) };
  return AsyncFunction(
    ...Object.keys(scope),
    `"use strict";\n${body}\nreturn { ${declared} };`,
  )(...Object.values(scope));
}
