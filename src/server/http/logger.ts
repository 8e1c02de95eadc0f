import { pino } from "pino";
import type { ServerSettings } from "../../core/config/server-settings.js";
import type { Log } from "../fleet/log.js";

/** JSON lines with `level`, `time` and `msg`. */
export function createLogger(level: ServerSettings["logLevel"], output: { write(line: string): unknown }): Log {
  const formatters = { level: (label: string) => ({ level: label }) };
  return pino({ level, base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters }, output);
}
