import type { CheckedProcess, Handler } from "../definition/definition.js";

/** Returns the handler for a process's runs. A missing program or key is a `ConfigError` here, before any run. */
export async function prepareWork(process: CheckedProcess): Promise<Handler> {
  const { handler, command, model } = process;
  if (handler) return handler;
  if (command) return (await import("./command-work.js")).commandWork(process, command);
  if (model) return (await import("./model-work.js")).modelWork(process, model);
  throw new TypeError(`The process "${process.name}" has no handler, command or model.`);
}
