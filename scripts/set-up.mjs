// What `npm start` and `npm test` need first. It runs before anything is installed, so it uses only Node itself.
import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const BUILD_STAMP = join(root, "dist", ".built");
const INSTALL_STAMP = join(root, "node_modules", ".installed");

/** Set-up talks on standard error, so that a command's own output can be piped. */
export const ASIDE = ["ignore", 2, 2];
export const NPM_OPTIONS = { cwd: root, stdio: ASIDE, shell: process.platform === "win32" };
/** npm hands its flags down to scripts, as with `npm pack --dry-run` or `npm install --global .`. */
const NOT_INHERITED = ["--dry-run=false", "--global=false"];

export function installAndBuild() {
  const lock = fingerprint(["package-lock.json"]);
  if (!hasStamp(INSTALL_STAMP, lock)) {
    if (!isInstalled()) {
      console.error("Installing dependencies...");
      run("npm", ["ci", "--include=dev", "--ignore-scripts", ...NOT_INHERITED], NPM_OPTIONS);
    }
    writeFileSync(INSTALL_STAMP, lock);
  }
  buildIfStale();
}

export function buildIfStale() {
  if (hasStamp(BUILD_STAMP, sourceFingerprint())) return;
  console.error("Building...");
  run(process.execPath, [join(root, "scripts", "build.mjs")], { stdio: ASIDE });
}

/** A step of its own, so that only what needs the store waits for a compiler. */
export async function setUpSqlite() {
  if (hasWorkingSqlite()) return;
  console.error("Setting up SQLite. If it has to be compiled, this takes about two minutes, once...");
  const rebuild = spawn("npm", ["rebuild", "better-sqlite3", "--ignore-scripts=false"], NPM_OPTIONS);
  await new Promise((resolve) => rebuild.on("close", resolve).on("error", resolve));
  if (hasWorkingSqlite()) return;
  console.error("SQLite could not be set up: compiling it needs Python, make and a C++ compiler.");
  console.error("Everything but the SQLite store works without it.");
}

/** The coding agents that test/clients runs. Without them those tests skip, so a failure is not fatal. */
export function installClients() {
  const folder = join("test", "clients", "programs");
  const stamp = join(root, folder, "node_modules", ".installed");
  const lock = fingerprint([join(folder, "package-lock.json")]);
  if (hasStamp(stamp, lock)) return;
  console.error("Installing the coding agents for the tests. They take about 1.2 GB...");
  const options = { ...NPM_OPTIONS, cwd: join(root, folder) };
  const { status } = spawnSync("npm", ["ci", "--prefix=.", "--ignore-scripts", ...NOT_INHERITED], options);
  if (status === 0) writeFileSync(stamp, lock);
  else console.error("Could not install the coding agents. The other tests still run.");
}

/** Asked in a process of its own, because a binary for another Node.js may crash it. */
function hasWorkingSqlite() {
  const probe = 'new (require("better-sqlite3"))(":memory:").close()';
  return spawnSync(process.execPath, ["--eval", probe], { cwd: root, stdio: "ignore" }).status === 0;
}

export function sourceFingerprint() {
  const sources = ["src", "dashboard"]
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name)))
    .filter((name) => /(?<!\.test)\.(tsx?|css|html|svg)$/.test(name));
  const others = [
    "package.json",
    "package-lock.json",
    "tsconfig.json",
    "scripts/build.mjs",
    "scripts/build-dashboard.mjs",
    "scripts/build-python.mjs",
    "scripts/bundle.mjs",
    "scripts/licenses.mjs",
    "scripts/price-table.mjs",
  ];
  return fingerprint([...sources.sort(), ...others]);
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
  const { packages } = readJson(join(root, "package-lock.json"));
  return Object.entries(packages).every(([folder, { version, optional }]) => {
    // Other optional packages are for other platforms.
    const mayLack = optional === true && folder !== "node_modules/better-sqlite3";
    const manifest = join(root, folder, "package.json");
    return existsSync(manifest) ? folder === "" || readJson(manifest).version === version : mayLack;
  });
}

export function fingerprint(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

export function hasStamp(stamp, expected) {
  return existsSync(stamp) && readFileSync(stamp, "utf8") === expected;
}

function readJson(path) {
  return JSON.parse(readFileSync(path, "utf8"));
}
