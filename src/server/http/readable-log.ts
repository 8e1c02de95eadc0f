import { cut } from "../../core/events/excerpt.js";
import { isObject } from "../../core/events/json.js";
import { printable } from "../../core/events/printable.js";
import type { Terminal } from "../../traces/reports/terminal.js";
import { sampleRequest } from "./sample-request.js";
import type { Role } from "./tokens.js";

interface StartFacts {
  version: string;
  url: string;
  metricsUrl?: string;
  grpcUrl?: string;
  database: string;
  roles: Role[];
}

/** What a person sees when the server starts. */
export function greeting(
  { version, url, metricsUrl, grpcUrl, database, roles }: StartFacts,
  { colors }: Terminal,
): string {
  const rows = Object.entries({
    Dashboard: `${url}/`,
    Store: printable(database),
    Tokens: roles.join(", ") || "none, so only this machine can connect",
    Traces: `${url}/v1/traces${grpcUrl ? `, or gRPC at ${grpcUrl}` : ""}`,
    Metrics: metricsUrl ?? `${url}/metrics`,
    Try: sampleRequest(url, roles.length > 0),
  }).map(([label, value]) => `  ${colors.dim(label.padEnd(10))} ${value}\n`);
  return `Telltale ${version} is listening on ${colors.bold(url)}. Ctrl-C stops it.\n\n${rows.join("")}\n`;
}

/** A JSON log line, for a person. */
export function readableLine(json: string, { colors }: Terminal): string {
  const { level, time, msg, event, data, stack, ...fields } = JSON.parse(json);
  const paint = level === "error" ? colors.red : level === "warn" ? colors.yellow : colors.dim;
  const pairs = Object.entries(event === msg ? fields : { event, ...fields }).flatMap(([key, value]) =>
    value === undefined ? [] : [`${key}=${cut(typeof value === "string" ? value : JSON.stringify(value), 300)}`],
  );
  const clock = new Date(time).toTimeString().slice(0, 8);
  const text = printable([msg, ...pairs, ...summaryOf(data)].join("  "));
  return `${colors.dim(clock)} ${paint(String(level).padEnd(5))} ${text}\n`;
}

/** The part of a notice that a person wants. */
function summaryOf(data: unknown): string[] {
  if (!isObject(data)) return [];
  if (typeof data.description === "string") return [`${data.type}: ${data.description}`];
  if (typeof data.reason === "string")
    return [data.reason, ...(typeof data.warning === "string" ? [data.warning] : [])];
  return isObject(data.scores) ? [`score=${data.scores.composite}`] : [];
}
