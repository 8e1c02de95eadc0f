import { maskSecrets } from "../../../core/events/secrets/secrets.js";
import { allDialects } from "../dialects.js";
import { checkActivity } from "./activity.js";
import type { Check, Surroundings } from "./check.js";
import { checkInstallation, findInstallation } from "./installation.js";
import { checkConfig, checkDataFolder, checkLog, probeServer } from "./shared-checks.js";

export interface Diagnosis {
  clients: { client: string; checks: Check[] }[];
  /** What holds for every client. */
  shared: Check[];
  /** The past day's faults and stops, of all projects. */
  log: Check[];
  problems: number;
  warnings: number;
}

/** Looks at the hooks of one client, or of all. It changes nothing, and runs no command from any settings. */
export async function diagnose(only: string | undefined, surroundings: Surroundings): Promise<Diagnosis> {
  const clients = (await allDialects())
    .filter(({ client }) => only === undefined || client === only)
    .map((dialect) => {
      const installation = findInstallation(dialect, surroundings);
      const checks = checkInstallation(installation, surroundings, only !== undefined);
      if (installation.hooked.length > 0) checks.push(...checkActivity(installation, surroundings));
      return { client: dialect.client, checks: checks.map(masked) };
    });
  const shared = [...checkConfig(surroundings), ...checkDataFolder(surroundings), await probeServer(surroundings)].map(
    masked,
  );
  const all = [...clients.flatMap(({ checks }) => checks), ...shared];
  const count = (wanted: Check["status"]): number => all.filter(({ status }) => status === wanted).length;
  return { clients, shared, log: checkLog(surroundings), problems: count("problem"), warnings: count("warning") };
}

/** Secrets are masked, because people paste a diagnosis into bug reports. */
function masked(check: Check): Check {
  return { ...check, message: maskSecrets(check.message) };
}
