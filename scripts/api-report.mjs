// Compares the public API with the reports in api/, since what is exported is a promise. `--update` rewrites them.
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { installAndBuild, root } from "./set-up.mjs";

installAndBuild();
const { Extractor, ExtractorConfig } = await import("@microsoft/api-extractor");
const update = process.argv.includes("--update");
const packageJsonFullPath = join(root, "package.json");
const entries = Object.values(JSON.parse(readFileSync(packageJsonFullPath, "utf8")).exports).flatMap(
  ({ types }) => types ?? [],
);
const scratch = mkdtempSync(join(tmpdir(), "telltale-api-"));
mkdirSync(join(root, "api"), { recursive: true });

for (const entry of entries) {
  const name = basename(entry, ".d.ts");
  const compilerOptions = { module: "NodeNext", target: "ES2023", strict: true, skipLibCheck: true, types: ["node"] };
  const configObject = {
    projectFolder: root,
    mainEntryPointFilePath: join(root, entry),
    compiler: { overrideTsconfig: { compilerOptions, files: [join(root, entry)] } },
    apiReport: { enabled: true, reportFileName: name, reportFolder: join(root, "api"), reportTempFolder: scratch },
    newlineKind: "lf",
    messages: {
      compilerMessageReporting: { default: { logLevel: "error" } },
      // A subpath may use the root's types without exporting them again.
      extractorMessageReporting: { "ae-forgotten-export": { logLevel: name === "index" ? "error" : "none" } },
    },
  };
  const result = Extractor.invoke(ExtractorConfig.prepare({ configObject, packageJsonFullPath }), {
    localBuild: update,
    printApiReportDiff: true,
    messageCallback(message) {
      message.handled = ["console-preamble", "console-compiler-version-notice"].includes(message.messageId);
    },
  });
  if (!result.succeeded) process.exitCode = 1;
}
rmSync(scratch, { recursive: true });
console.log(
  process.exitCode
    ? "The public API differs from api/. If that is meant: npm run api -- --update"
    : "The public API matches api/.",
);
