import { DEFAULT_SERVER } from "../../core/config/server-settings.js";
import { DEMO_AGENTS } from "../../server/demo/agents.js";
import { type Demo, startDemo } from "../../server/demo/start-demo.js";
import { createLogger } from "../../server/http/logger.js";
import { readableLine } from "../../server/http/readable-log.js";
import { ServerStartError } from "../../server/http/start-error.js";
import { type Terminal, table } from "../../traces/reports/terminal.js";
import { endingSignal } from "../ending-signal.js";
import { terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { VERSION } from "../version.js";

export async function demo(flags: { port?: string }): Promise<number> {
  const asked = flags.port === undefined ? undefined : portOf(flags.port);
  const { stdout, stderr } = process;
  const signal = endingSignal();
  // Only the server's own errors are logged. The agents' anomalies are for the dashboard to show.
  const log = createLogger("error", { write: (line) => stderr.write(readableLine(line, terminalOf(stderr))) });
  const start = (port: number): Promise<Demo> => startDemo({ port, log, version: VERSION });
  const running = await start(asked ?? DEFAULT_SERVER.port)
    .catch((error) => (asked === undefined && error?.cause?.code === "EADDRINUSE" ? start(0) : Promise.reject(error)))
    .catch((error) => Promise.reject(error instanceof ServerStartError ? new UsageError(error.message) : error));
  stdout.write(greeting(running.url, terminalOf(stdout)));
  await signal;
  await running.close();
  return EXIT.clean;
}

function portOf(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UsageError("--port must be a whole number from 0 to 65535");
}

function greeting(url: string, { colors }: Terminal): string {
  const agents = table(
    DEMO_AGENTS.map(({ name, shows }) => [name, { text: shows, paint: colors.dim }]),
    2,
  );
  return `The Telltale demo is at ${colors.bold(`${url}/`)}

${agents}

The agents are scripted; the findings are the engine's own.
Nothing is written to disk. Ctrl-C stops it.
`;
}
