import { type Command, Option } from "commander";
import { CONFIG } from "../command-parts.js";

const HELP = `
Flags outrank the environment, which outranks the config.

Environment:
  TELLTALE_ADMIN_TOKEN    the token that can do all (or TELLTALE_TOKEN)
  TELLTALE_READ_TOKEN     the token for Prometheus and viewers
  TELLTALE_INGEST_TOKEN   the token that can only send events
  TELLTALE_DATABASE_URL   like --database
  TELLTALE_HOME           the folder for data

Exit codes: 0 stopped by SIGINT, SIGTERM or SIGHUP, 2 could not start.

Examples:
  telltale serve
  telltale serve digest.agent triage.agent
  telltale serve --config telltale.yaml --retention 7d
  TELLTALE_ADMIN_TOKEN=$(cat admin.token) telltale serve --host 0.0.0.0`;

export function defineServe(program: Command, finish: (exitCode: number) => void): void {
  program
    .command("serve")
    .summary("watch a fleet of agents live")
    .description(
      "Watch a fleet of agents live: take their events and OpenTelemetry spans, score them, serve metrics and send alerts.",
    )
    .argument("[manifests...]", ".agent files: processes to run and supervise")
    .option("--host <address>", "where to listen; off loopback, a token is required (default: 127.0.0.1)")
    .option("--port <number>", "0 takes a free one (default: 4318)")
    .option(
      "--grpc-port <number>",
      "for OTLP over gRPC; 0 takes a free one (default: 4317 if --port is 4318, else none)",
    )
    .option("--config <file>", CONFIG)
    .option("--database <file|url>", "a SQLite file or a postgres:// URL (default: telltale.db under TELLTALE_HOME)")
    .option("--retention <age>", "how long runs, findings and notifications are kept (default: 30d)")
    .option("--metrics-addr <host:port>", "serve /metrics on a listener of its own too")
    .option("--metrics-error-rate-window <calls>", "how many calls the tool error rate covers (default: 100)")
    .option("--metrics-tool-repetition-threshold <calls>", "how many identical calls are a burst (default: 3)")
    .option("--metrics-tool-repetition-window <duration>", "the time within which they are one (default: 10m)")
    .addOption(new Option("--log-level <level>", "default: info").choices(["debug", "info", "warn", "error", "silent"]))
    .addHelpText("after", HELP)
    .action(async (manifests, flags) => finish(await (await import("./serve.js")).serve(flags, manifests)));
}
