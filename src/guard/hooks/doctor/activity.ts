import { existsSync, realpathSync, statSync } from "node:fs";
import { counted } from "../../../core/events/excerpt.js";
import { type Firing, readFirings } from "../firing.js";
import { shownUrl } from "../outbox.js";
import { findProject } from "../project.js";
import { ago, type Check, type Surroundings } from "./check.js";
import type { Installation } from "./installation.js";

/** What the hook's latest call says of the client, and of the server as the hook sees it. */
export function checkActivity(installation: Installation, surroundings: Surroundings): Check[] {
  const firing = latestFiring(installation, surroundings);
  const fired = checkFiring(installation, firing, surroundings.now);
  return firing ? [...fired, checkContact(firing, surroundings)] : fired;
}

function latestFiring({ dialect, folder }: Installation, { cwd, dataFolders }: Surroundings): Firing | undefined {
  const projects = [folder, cwd].map((start) => realpathSync(findProject(start).folder));
  return dataFolders
    .flatMap(readFirings)
    .sort((one, other) => other.at - one.at)
    .find(
      ({ client, project }) =>
        client === dialect.client && existsSync(project) && projects.includes(realpathSync(project)),
    );
}

function checkFiring(
  { dialect, rules, files, hooked }: Installation,
  firing: Firing | undefined,
  now: number,
): Check[] {
  const topic = "fired";
  const untrusted = rules.untrusted?.(files);
  const fix = dialect.settings.nextStep;
  if (firing === undefined) {
    const message = "Not in this project within the past week.";
    if (untrusted)
      return [{ topic, status: "problem", message: `${message} ${untrusted.message}`, fix: untrusted.fix }];
    return [{ topic, status: "warning", message: `${message} ${rules.whySilent}`, fix }];
  }
  const last = `Last ${ago(firing.at, now)}`;
  const checks: Check[] = [];
  const isStale = hooked.some(({ changedAt }) => changedAt > firing.at);
  // Automation can run hooks without trust. If the hook has fired since its last change, missing trust is only a warning.
  if (untrusted) checks.push({ topic, status: isStale ? "problem" : "warning", ...untrusted });
  else if (rules.untrusted && isStale) {
    checks.push({ topic, status: "warning", message: `Not since the hooks were changed. ${rules.whySilent}`, fix });
  }
  const trouble = firing.fault === undefined ? firing.configFault : `that step was not watched: ${firing.fault}`;
  if (trouble === undefined) return [{ topic, status: "ok", message: `${last}.` }, ...checks];
  const { config } = findProject(firing.project);
  const mayBeMended = config !== undefined && statSync(config).mtimeMs > firing.at;
  const troubled: Check = {
    topic,
    status: mayBeMended ? "warning" : "problem",
    message: `${last}, but ${trouble}`,
    fix: `${mayBeMended ? "The config has changed since. Give" : "Mend that, give"} the agent a prompt, and look again.`,
  };
  return [troubled, ...checks];
}

function checkContact({ server }: Firing, { env, now }: Surroundings): Check {
  const topic = "server";
  const shellUrl = env.TELLTALE_URL?.trim();
  const setIt = "in the environment that the client starts with, and start it anew.";
  if (server === undefined) {
    if (!shellUrl) return { topic, status: "info", message: "The hook had no TELLTALE_URL, so it sends nothing." };
    const message = "This shell has a TELLTALE_URL, but the hook had none, so it sends nothing.";
    return { topic, status: "problem", message, fix: `Set it ${setIt}` };
  }
  const { url, waiting, lastExchange } = server;
  if (lastExchange === undefined) return { topic, status: "info", message: "The hook has had nothing to send yet." };
  const when = ago(lastExchange.at, now);
  if (lastExchange.failure !== undefined) {
    const message = `The hook's last try failed ${when}, with ${counted(waiting, "event")} waiting: ${lastExchange.failure}`;
    return {
      topic,
      status: "problem",
      message,
      fix: `If the server is up, mend TELLTALE_URL or TELLTALE_TOKEN ${setIt} The next call tries again.`,
    };
  }
  const message = `The hook reached ${url} ${when}.`;
  if (!shellUrl || shownUrl(shellUrl) === url) return { topic, status: "ok", message };
  return {
    topic,
    status: "warning",
    message: `${message} This shell names another server.`,
    fix: `Set the same TELLTALE_URL ${setIt}`,
  };
}
