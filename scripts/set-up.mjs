// What `npm start` and `npm test` need first. It runs before anything is installed, so it uses only Node itself.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const BUILD_STAMP = join(root, "dist", ".built");
const INSTALL_STAMP = join(root, "node_modules", ".installed");

/** Set-up talks on standard error, so that a command's own output can be piped. */
const ASIDE = ["ignore", 2, 2];

export function installAndBuild() {
  const lock = fingerprint(["package-lock.json"]);
  if (!hasStamp(INSTALL_STAMP, lock)) {
    if (!isInstalled()) {
      console.error("Installing dependencies...");
      run("npm", ["ci", "--include=dev", "--ignore-scripts"], { stdio: ASIDE, shell: process.platform === "win32" });
    }
    writeFileSync(INSTALL_STAMP, lock);
  }
  if (!hasStamp(BUILD_STAMP, sourceFingerprint())) {
    console.error("Building...");
    run(process.execPath, [join(root, "scripts", "build.mjs")], { stdio: ASIDE });
  }
}

export function sourceFingerprint() {
  const sources = readdirSync(join(root, "src"), { recursive: true }).filter((name) => /(?<!\.test)\.ts$/.test(name));
  const others = ["package.json", "package-lock.json", "tsconfig.json", "scripts/build.mjs"];
  return fingerprint([...sources.sort().map((name) => join("src", name)), ...others]);
}

/** Runs a program of an installed package. */
export function runTool(packageName, program, args) {
  const folder = join(root, "node_modules", packageName);
  const { bin } = readJson(join(folder, "package.json"));
  run(process.execPath, [join(folder, bin[program] ?? bin), ...args]);
}

/** Runs a program in the project's root. If it fails, this process ends with its exit code. */
export function run(program, args, options = {}) {
  const { status, error } = spawnSync(program, args, { cwd: root, stdio: "inherit", ...options });
  if (error) console.error(`${program} could not be run: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Whether every package that the lockfile requires is there in its locked version. */
function isInstalled() {
  return Object.entries(readJson(join(root, "package-lock.json")).packages).every(([folder, { version, optional }]) => {
    const manifest = join(root, folder, "package.json");
    return existsSync(manifest) ? folder === "" || readJson(manifest).version === version : optional === true;
  });
}

function fingerprint(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

function hasStamp(stamp, expected) {
  return existsSync(stamp) && readFileSync(stamp, "utf8") === expected;
}

function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}
