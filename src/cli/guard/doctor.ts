import { homedir } from "node:os";
import { diagnose } from "../../guard/hooks/doctor/diagnose.js";
import { type ServerFlags, show } from "../fleet/ask-server.js";
import { telltaleHome } from "../home.js";
import { EXIT } from "../usage-error.js";
import { doctorText } from "./doctor-text.js";

export async function doctor(client: string | undefined, flags: Pick<ServerFlags, "format">): Promise<number> {
  const { env } = process;
  // A client may keep TELLTALE_HOME from its hooks.
  const [home, usualHome] = [telltaleHome(env), telltaleHome({ ...env, TELLTALE_HOME: undefined })];
  const diagnosis = await diagnose(client, {
    cwd: process.cwd(),
    env,
    userHome: homedir(),
    dataFolders: home === usualHome ? [home] : [home, usualHome],
    now: Date.now(),
  });
  show(flags, diagnosis, (terminal) => doctorText(diagnosis, terminal));
  return diagnosis.problems > 0 ? EXIT.findings : EXIT.clean;
}
