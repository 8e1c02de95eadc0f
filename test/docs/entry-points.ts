import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../e2e/telltale.js";

const { exports } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));

/** The source file behind each name that an example can import from the package. */
export const ENTRY_POINTS = Object.fromEntries(
  Object.entries<{ types?: string }>(exports).flatMap(([path, { types }]) =>
    types
      ? [[path.replace(".", "agent-telltale"), join(ROOT, types.replace("dist/types", "src").replace(".d.ts", ".ts"))]]
      : [],
  ),
);
