import { accessSync, constants, existsSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { counted } from "../../../core/events/excerpt.js";
import type { Dialect } from "../dialect.js";
import { readHookCommand } from "../install/hook-command.js";
import type { Check, Surroundings } from "./check.js";
import { CLIENT_RULES, type ClientRules } from "./clients.js";
import { projectFolder, readSettingsFiles, type SettingsFile } from "./settings-files.js";

/** All that one client reads of hooks, for one project. */
export interface Installation {
  dialect: Dialect;
  rules: ClientRules;
  folder: string;
  files: SettingsFile[];
  /** Those of the files that have Telltale's hooks. */
  hooked: SettingsFile[];
}

export function findInstallation(dialect: Dialect, surroundings: Surroundings): Installation {
  const rules = CLIENT_RULES[dialect.client];
  if (rules === undefined) throw new TypeError(`the settings of ${dialect.client} are not known`);
  const folder = projectFolder(dialect, surroundings);
  const { file, localFile } = dialect.settings;
  const projectPaths = [...rules.otherProjectFiles, file, localFile].flatMap((name) =>
    name ? [join(folder, name)] : [],
  );
  const files = readSettingsFiles(dialect, rules.userFiles(surroundings), projectPaths);
  return { dialect, rules, folder, files, hooked: files.filter(({ hooks }) => hooks.length > 0) };
}

/** `isExpected`: the person has asked about this client, so it is a problem if it has no hooks. */
export function checkInstallation(
  installation: Installation,
  surroundings: Surroundings,
  isExpected: boolean,
): Check[] {
  const { dialect, rules, files, hooked } = installation;
  const unreadable = files
    .filter(({ fault }) => fault !== undefined)
    .map(({ path, fault, namesTelltale }) =>
      check(namesTelltale ? "problem" : "warning", `${path} cannot be read: ${fault}.`, "Mend the file."),
    );
  if (hooked.length === 0) {
    if (files.some(({ namesTelltale }) => namesTelltale)) return unreadable;
    const fix = `telltale init ${dialect.client}`;
    return [...unreadable, check(isExpected ? "problem" : "info", "No hooks for this project.", `Run: ${fix}`)];
  }
  const off = rules.switchedOff(files);
  return [
    ...hooked.flatMap((file) => checkCommands(file, rerunInit(file, installation, surroundings), surroundings)),
    ...unreadable,
    ...checkEvents(installation, surroundings),
    ...(off ? [check("problem", off.message, off.fix)] : []),
  ];
}

function checkCommands({ path, hooks }: SettingsFile, fix: string, { env }: Surroundings): Check[] {
  const commands = hooks.flatMap(({ command, event }) => readHookCommand(command, event) ?? []);
  const gone = commands.flatMap(({ node, script }) => [
    ...(isAbsolute(script) && !existsSync(script) ? [`Telltale is no longer at ${script}`] : []),
    ...(isAbsolute(node) && !isProgram(node) ? [`Node is no longer at ${node}`] : []),
  ]);
  const checks = [...new Set(gone)].map((what) => check("problem", `${what}, where ${path} looks for it.`, fix));
  const folders = (env.PATH ?? "").split(delimiter);
  const hasNode = folders.some((folder) => ["node", "node.exe"].some((name) => isProgram(join(folder, name))));
  if (!hasNode && commands.some(({ node }) => node === "node")) {
    checks.push(
      check(
        "warning",
        `${path} takes node from the PATH, and this shell's has none.`,
        "Put Node on the client's PATH.",
      ),
    );
  }
  if (commands.some(({ isOutdated }) => isOutdated)) {
    const message = `${path} has an earlier version's command. Once Node or Telltale moves it fails, which some clients take for a denial.`;
    checks.push(check("warning", message, fix));
  }
  for (const { event, matcher } of hooks.filter((hook) => hook.matcher !== undefined)) {
    const message = `In ${path}, the hook for ${event} runs only for "${matcher}", so other steps go unwatched.`;
    checks.push(check("warning", message, 'Remove its "matcher".'));
  }
  const byHand = hooks.length - commands.length;
  const unchecked = byHand > 0 ? ` The paths in ${counted(byHand, "command")} written by hand were not checked.` : "";
  return checks.length > 0 ? checks : [check("ok", `${counted(hooks.length, "hook")} in ${path}.${unchecked}`)];
}

function checkEvents(installation: Installation, surroundings: Surroundings): Check[] {
  const { dialect, rules, hooked } = installation;
  const runsFor = (event: string): number => {
    const commands = hooked.flatMap(({ hooks }) =>
      hooks.filter((hook) => hook.event === event).map(({ command }) => command),
    );
    return rules.merges === "all" ? Math.min(commands.length, 1) : new Set(commands).size;
  };
  const missing = dialect.settings.events.filter((event) => runsFor(event) === 0);
  const doubled = dialect.settings.events.filter((event) => runsFor(event) > 1);
  const checks: Check[] = [];
  const nearest = hooked.at(-1);
  if (nearest && missing.length > 0) {
    checks.push(check("problem", `No hook for ${missing.join(", ")}.`, rerunInit(nearest, installation, surroundings)));
  }
  if (doubled.length > 0) {
    const message = `The hook runs more than once for ${doubled.join(", ")}, so one step can count as two.`;
    checks.push(
      check("problem", message, `Keep one hook for each event among ${hooked.map(({ path }) => path).join(" and ")}.`),
    );
  }
  return checks;
}

function rerunInit(
  { path }: SettingsFile,
  { dialect, rules, folder }: Installation,
  surroundings: Surroundings,
): string {
  const { cwd } = surroundings;
  const { client, settings } = dialect;
  if (settings.localFile && path === join(folder, settings.localFile)) {
    return `Run${folder === cwd ? "" : ` in ${folder}`}: telltale init ${client} --local`;
  }
  if (path === rules.userFiles(surroundings).at(-1)) return `Run: telltale init ${client} --user`;
  if (path !== join(folder, settings.file))
    return `Give ${path} the hooks that this shows: telltale init ${client} --dry-run`;
  return `Run${folder === cwd ? "" : ` in ${folder}`}: telltale init ${client}`;
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

function check(status: Check["status"], message: string, fix?: string): Check {
  return { topic: "installed", status, message, fix };
}
