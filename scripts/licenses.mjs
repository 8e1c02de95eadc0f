import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { root } from "./set-up.mjs";

/** Writes the licences of the packages that the bundled files belong to. */
export function writeLicenses(outdir, inputs) {
  const bundled = new Set(inputs.flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []));
  const licenses = [...bundled].sort().map((folder) => {
    const file = readdirSync(resolve(root, folder)).find((name) => /^licen[cs]e/i.test(name));
    return `${folder.split("node_modules/").at(-1)}\n\n${readFileSync(resolve(root, folder, file), "utf8")}`;
  });
  writeFileSync(join(outdir, "THIRD_PARTY_LICENSES.txt"), licenses.join("\n\n"));
}
