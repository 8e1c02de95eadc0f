// Installs the outside programs that some tests run against. Without them those tests skip, so nothing here is fatal.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";

/** Debian's packages, each with the test for whether it is there already. */
const PACKAGES = {
  prometheus: () => runs("prometheus"),
  "prometheus-alertmanager": () => runs("prometheus-alertmanager"),
  postgresql: () => runs("initdb") || hasDebianPostgres(),
  pgbouncer: () => runs("pgbouncer"),
  "python3-venv": hasPython,
  chromium: () => Boolean(process.env.CHROMIUM_PATH) || ["chromium", "chromium-browser", "google-chrome"].some(runs),
};
const SERVICES = ["prometheus", "prometheus-alertmanager", "postgresql", "pgbouncer"];
const POSTGRES_FOLDER = "/usr/lib/postgresql";
/** Debian asks this script before it starts a service; exit code 101 forbids it. */
const SERVICE_POLICY = "/usr/sbin/policy-rc.d";
const FORBIDDEN = 101;
const LOCK_WAIT_SECONDS = 300;

/** Only as root on Debian, and only those that are missing. */
export function installPrograms(wanted = Object.keys(PACKAGES)) {
  if (process.getuid?.() !== 0 || !existsSync("/etc/debian_version")) return;
  const missing = wanted.filter((name) => !PACKAGES[name]());
  if (missing.length === 0) return;
  const services = missing.filter((name) => SERVICES.includes(name));
  console.error(`Installing ${missing.join(", ")} for the tests...`);
  try {
    withoutStartingServices(services, () => install(missing, services));
  } catch (error) {
    console.error(`Could not install ${missing.join(", ")}: ${error.message}. The other tests still run.`);
  }
}

/** Whether there is a Python that the tests support, and that can make a virtual environment. */
export function hasPython() {
  return spawnSync("python3", ["-c", "import ensurepip, sys; assert sys.version_info >= (3, 11)"]).status === 0;
}

function runs(program) {
  return !spawnSync(program, ["--version"]).error;
}

/** Debian keeps the server's programs off the PATH, and its client alone makes the same folders. */
function hasDebianPostgres() {
  const versions = existsSync(POSTGRES_FOLDER) ? readdirSync(POSTGRES_FOLDER) : [];
  return versions.some((version) => existsSync(`${POSTGRES_FOLDER}/${version}/bin/initdb`));
}

function install(packages, services) {
  const args = ["install", "--yes", "--no-install-recommends", ...packages];
  // A fresh image has no package lists, and an old one has stale ones.
  if (!aptGet(args)) {
    aptGet(["update"]);
    if (!aptGet(args)) throw new Error("apt-get failed");
  }
  // The packages would also start at the next boot, listening on every interface.
  for (const service of services) spawnSync("update-rc.d", [service, "disable"]);
}

function aptGet(args) {
  const options = { stdio: ["ignore", 2, 2], env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } };
  const { status, signal } = spawnSync(
    "apt-get",
    ["-qq", "-o", `DPkg::Lock::Timeout=${LOCK_WAIT_SECONDS}`, ...args],
    options,
  );
  if (signal) throw new Error(`apt-get was ended by ${signal}`);
  return status === 0;
}

function withoutStartingServices(services, action) {
  if (existsSync(SERVICE_POLICY)) {
    const allowed = services.find((service) => spawnSync(SERVICE_POLICY, [service, "start"]).status !== FORBIDDEN);
    if (allowed) throw new Error(`this machine's ${SERVICE_POLICY} would let ${allowed} start as a service`);
    action();
    return;
  }
  // With a listener, Ctrl-C ends apt-get alone, so the policy is still removed below.
  const survive = () => {};
  process.on("SIGINT", survive);
  writeFileSync(SERVICE_POLICY, `#!/bin/sh\nexit ${FORBIDDEN}\n`, { mode: 0o755, flag: "wx" });
  try {
    action();
  } finally {
    rmSync(SERVICE_POLICY);
    process.off("SIGINT", survive);
  }
}
