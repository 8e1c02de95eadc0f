import { ConfigError } from "../../core/config/config-error.js";
import { type CheckedConfig, parseConfig, settingsFor } from "../../core/config/parse-config.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { snakeCase } from "../../core/events/spelling.js";
import { type Launched, launch } from "../../server/http/launch.js";
import { createLogger } from "../../server/http/logger.js";
import { greeting, readableLine } from "../../server/http/readable-log.js";
import { ServerStartError } from "../../server/http/start-error.js";
import { AgentRuntime } from "../../supervise/agent-runtime.js";
import { loadManifest } from "../../supervise/definition/manifest.js";
import { endingSignal } from "../ending-signal.js";
import { findConfig } from "../find-config.js";
import { defaultDatabase } from "../home.js";
import { terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";
import { VERSION } from "../version.js";

/** The config key that each flag sets. */
const KEY_OF = {
  host: ["server", "host"],
  port: ["server", "port"],
  grpcPort: ["server", "grpcPort"],
  database: ["server", "database"],
  retention: ["server", "retention"],
  logLevel: ["server", "logLevel"],
  metricsAddr: ["server", "metricsAddr"],
  metricsErrorRateWindow: ["metrics", "errorRateWindow"],
  metricsToolRepetitionThreshold: ["metrics", "toolRepetitionThreshold"],
  metricsToolRepetitionWindow: ["metrics", "toolRepetitionWindow"],
} as const;

type ServeFlags = Partial<Record<keyof typeof KEY_OF | "config", string>>;

export async function serve(flags: ServeFlags, manifests: readonly string[] = []): Promise<number> {
  const { stdout, env } = process;
  const found = await findConfig(flags.config);
  const config = withFlags(found.config, {
    ...flags,
    database: flags.database ?? (env.TELLTALE_DATABASE_URL || undefined),
  });
  const runtime = runtimeOf(manifests);
  const { logLevel } = settingsFor(config).server;
  const terminal = terminalOf(stdout);
  const log = createLogger(
    logLevel,
    stdout.isTTY ? { write: (line) => stdout.write(readableLine(line, terminal)) } : stdout,
  );
  const signal = endingSignal();

  let launched: Launched;
  try {
    launched = await launch({ ...config, runtime, logger: log }, defaultDatabase, { version: VERSION, demo: false });
  } catch (error) {
    throw error instanceof ServerStartError ? new UsageError(error.message) : error;
  }
  const { server, database, roles } = launched;
  const facts = {
    version: VERSION,
    url: server.url,
    metricsUrl: server.metricsUrl,
    grpcUrl: server.grpcUrl,
    database,
    config: found.configPath,
    roles,
  };
  if (!stdout.isTTY) log.info(facts, "listening");
  else if (logLevel !== "silent") stdout.write(greeting(facts, terminal));

  log.info({ signal: await signal }, "shutting down");
  await server.close();
  log.info({}, "stopped");
  return EXIT.clean;
}

function runtimeOf(manifests: readonly string[]): AgentRuntime {
  const runtime = new AgentRuntime();
  for (const path of manifests) {
    const definition = loadManifest(path);
    if (runtime.getProcess(definition.name)) {
      throw new UsageError(`${path}: an earlier manifest has the name "${definition.name}" too.`);
    }
    runtime.addProcess(definition);
  }
  return runtime;
}

function withFlags(fromFile: CheckedConfig, flags: ServeFlags): CheckedConfig {
  return Object.entries(KEY_OF).reduce((config, [flag, [block, key]]) => {
    try {
      return parseConfig({ [block]: { [key]: flags[flag as keyof ServeFlags] } }, BUILT_IN_DETECTORS, config);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      throw new UsageError(`--${snakeCase(flag).replaceAll("_", "-")} ${error.issues[0]?.message}`);
    }
  }, fromFile);
}
